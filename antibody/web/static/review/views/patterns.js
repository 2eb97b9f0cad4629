// Patterns: each known mistake, and how far its checker can be trusted.

import { fill, h } from "../../shared/dom.js";
import { intervalBar, trendChart } from "../parts/charts.js";
import { emptyState, sheet, statusBadge } from "../parts/layout.js";
import { bindListKeys } from "../parts/trace-list.js";
import { counted, number, sentence } from "../parts/words.js";
import { address } from "../router.js";
import { follow } from "./live.js";

const LEAD = "Only a watching pattern can fail a build or stop a reply. Bands are 95% intervals.";

export async function patternsView({ root, signal }) {
  const draw = (views) => {
    const toFlags = h("a", { class: "button primary", href: address("flags") }, "See the flags");
    const content = views.length
      ? h("ul", { class: "list" }, views.map(row))
      : emptyState("No patterns yet", "Flag a few conversations, then distill them.", toFlags);
    fill(root, sheet("Patterns", views.length > 0 && LEAD, content));
  };
  bindListKeys(root, signal);
  await follow("patterns", {}, draw, signal);
}

export function hitWords({ report, complete }) {
  const hits = `${counted(report.hits, "hit")} in ${number(report.checked)} checked`;
  const unchecked = report.unchecked && `${number(report.unchecked)} could not be checked`;
  const parts = [
    report.checked ? hits : "Nothing checked",
    unchecked,
    !complete && "still checking",
  ];
  return parts.filter(Boolean).join(", ");
}

export function measures({ report, trend }) {
  return h(
    "div",
    { class: "measures" },
    intervalBar("Precision", report.estimate.precision),
    intervalBar("Recall", report.estimate.tpr),
    trendChart(trend),
  );
}

function row(view) {
  const { pattern, report } = view;
  return h(
    "li",
    null,
    h(
      "a",
      { class: "opens pattern", href: address("pattern", { ref: pattern.ref }) },
      h("div", { class: "headline" }, h("strong", null, pattern.name), statusBadge(pattern.status)),
      h("p", { class: "muted small" }, `${pattern.id} · ${view.checker.type} · ${hitWords(view)}`),
      measures(view),
      h("p", { class: "small" }, report.needs[0] ?? sentence(report.suggestion.why)),
    ),
  );
}
