// A yes-or-no question: does this conversation have this pattern's mistake?

import { h } from "../../shared/dom.js";
import { clipped } from "../parts/words.js";
import { address } from "../router.js";

export function findingsOf(question) {
  return [question?.finding, ...(question?.more ?? [])].filter(Boolean);
}

export function drawQuestion(question, onShow) {
  const { pattern, finding, reason } = question;
  const findings = findingsOf(question);
  const link = h("a", { href: address("pattern", { ref: pattern.ref }) }, pattern.name);
  const [summary] = pattern.description.trim().split(/\n\s*\n/);
  return h(
    "div",
    { class: "question stack tight" },
    h("h2", null, "Does it have this mistake?"),
    h("p", null, link, " ", h("span", { class: "muted small" }, pattern.id)),
    summary && h("p", { class: "description small" }, clipped(summary, 280)),
    findings.length > 1
      ? listFindings(findings, summary, onShow)
      : because(reason || finding?.reason, summary),
  );
}

/** A no releases a held draft, so every place that it covers has to be in plain sight. */
function listFindings(findings, summary, onShow) {
  const item = (finding) =>
    h(
      "li",
      null,
      h("button", { onclick: () => onShow(finding) }, clipped(finding.quote, 100)),
      because(finding.reason, summary),
    );
  return [
    h("p", { class: "small" }, `Your answer covers all ${findings.length} of these:`),
    h("ol", { class: "findings small" }, findings.map(item)),
  ];
}

/** A rule's reason is its regular expression, which says less than the highlight does. */
function because(reason, summary) {
  if (!reason || reason === summary || reason.startsWith("matched /")) return null;
  return h("p", { class: "muted small" }, clipped(reason, 280));
}
