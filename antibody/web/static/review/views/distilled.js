// What distilling made of some flags.

import { h } from "../../shared/dom.js";
import { badge, inContext, notice } from "../parts/layout.js";
import { counted, number } from "../parts/words.js";
import { address } from "../router.js";

const SAMPLE_CONTEXT = 48; // Less than distill sends, so that a cut falls between words.
const JUDGE = "A judge asks a model. It runs with antibody scan, never from this page.";

export function drawDistilled({ proposed, joined, notices, note }) {
  return [
    proposed.map(drawDraft),
    joined.map(drawJoined),
    [...notices, note].filter(Boolean).map((text) => notice(text)),
  ];
}

function patternLink({ id, name }) {
  return h("a", { href: address("pattern", { ref: id }) }, name);
}

function drawDraft(draft) {
  const { backtest } = draft;
  const questions = address("review", { pattern: draft.id });
  return h(
    "section",
    { class: "card stack" },
    h(
      "div",
      { class: "row" },
      h("h2", null, patternLink(draft)),
      badge(`New ${draft.checker}`, "ok"),
    ),
    h("p", null, draft.why),
    draft.checker === "judge" && h("p", { class: "muted small" }, JUDGE),
    draft.rule && h("pre", { class: "notice" }, draft.rule),
    backtest && h("p", { class: "small" }, backtestWords(backtest)),
    backtest?.samples.slice(0, 3).map((sample) => inContext(sample, SAMPLE_CONTEXT)),
    draft.warnings.map((warning) => notice(warning, "warn")),
    backtest &&
      h("div", null, h("a", { class: "button primary", href: questions }, "Answer its questions")),
  );
}

function backtestWords({
  flags,
  flags_caught: caught,
  fine,
  fine_hit: wrong,
  others,
  new_matches: found,
  unchecked,
}) {
  return [
    `It hits ${number(caught)} of ${counted(flags, "flag")}, ${number(wrong)} of ${number(fine)} marked fine, `,
    `and ${number(found)} of ${counted(others, "other conversation")}.`,
    unchecked > 0 && ` It could not check ${number(unchecked)}.`,
  ];
}

function drawJoined(joined) {
  const missed = joined.missed > 0 && ` Its checker misses ${number(joined.missed)} of them.`;
  return notice(
    [`${counted(joined.traces.length, "flag")} joined `, patternLink(joined), ".", missed],
    "ok",
  );
}
