// Disputes: where reviewers disagree.

import { fill, h } from "../../shared/dom.js";
import { emptyState, sheet, verdictLine } from "../parts/layout.js";
import { bindListKeys, traceAddress, traceList, traceRow } from "../parts/trace-list.js";
import { follow } from "./live.js";

const LEAD =
  "Reviewers disagree on these. Nobody wins by being later: each counts once they agree.";

export async function disputesView({ root, signal }) {
  const draw = (disputes) => {
    const content = disputes.length
      ? traceList("Disputes", disputes.map(row))
      : emptyState(
          "No disputes",
          "When two reviewers judge a conversation differently, it shows here.",
        );
    fill(root, sheet("Disputes", disputes.length > 0 && LEAD, content));
  };
  bindListKeys(root, signal);
  await follow("disputes", {}, draw, signal);
}

function row({ trace, verdicts, pattern, opening }) {
  return traceRow(
    traceAddress(trace, {
      span: verdicts.find((each) => each.span)?.span,
      pattern: pattern ?? "none",
    }),
    h("div", { class: "headline" }, h("strong", { dir: "auto" }, opening)),
    h(
      "div",
      { class: "sides" },
      verdicts.map((each) => verdictLine(each, each.by)),
    ),
  );
}
