// What distill would make of some flags, shown before anything is written.

import { h } from "../../shared/dom.js";
import { badge, excerpt, inContext, notice, withCommands } from "../parts/layout.js";
import { counted, number } from "../parts/words.js";
import { flagAddress } from "./flag-list.js";

const SAMPLE_CONTEXT = 48; // Less than distill sends, so that a cut falls between words.

const NO_LOCAL_CHECKER =
  "This one needs a model. For one that does not, pick more flags of the same mistake, or open " +
  "each and flag the very words or step that went wrong. You can also write the checker yourself.";

/** `controls` say what can be done with it. */
export function proposalCard(draft, ...controls) {
  const { backtest } = draft;
  const title = h("div", { class: "row" }, h("h2", null, draft.name), badge(draft.checker, "info"));
  const hit = draft.flags.filter((flag) => !flag.missed);
  const missed = draft.flags.filter((flag) => flag.missed);
  return h(
    "section",
    { class: "card stack proposal", "data-form": true },
    title,
    h("p", { class: "sentence" }, draft.sentence),
    h("p", { class: "muted small" }, withCommands(draft.why)),
    !draft.runs_here && notice(NO_LOCAL_CHECKER, "warn"),
    draft.warnings.map((warning) => notice(withCommands(warning), "warn")),
    controls,
    draft.runs_here
      ? [flagGroup("Covers", hit, false), flagGroup("Misses", missed, true)]
      : flagGroup("Made from", draft.flags, false),
    backtest && h("p", { class: "small" }, backtestWords(backtest)),
    backtest?.samples.length > 0 && h("p", { class: "muted small" }, "For example:"),
    backtest?.samples.slice(0, 3).map((sample) => inContext(sample, SAMPLE_CONTEXT)),
  );
}

/** A checker fitted to a pattern's false alarms and misses. */
export function refitCard({ why, sentence, trial, better }, ...controls) {
  const score = ({ caught, false: wrong }) =>
    `catches ${number(caught)} of ${number(trial.bad)} and wrongly hits ${number(wrong)} of ${number(trial.ok)}`;
  return h(
    "section",
    { class: "card stack proposal" },
    h("h2", null, better ? "A better checker" : "No better checker was found"),
    (sentence && h("p", { class: "sentence" }, sentence)) || null,
    !better && h("p", { class: "small" }, withCommands(why)),
    trial &&
      h(
        "p",
        { class: "small" },
        `With new answers left out of the fitting, it ${score(trial.new)}. The saved one ${score(trial.old)}.`,
      ),
    controls,
  );
}

function flagGroup(verb, flags, open) {
  if (!flags.length) return null;
  const item = (flag) =>
    h(
      "li",
      null,
      h("a", { href: flagAddress(flag), dir: "auto" }, flag.verdict.note || "No note"),
      excerpt(flag.quote, 90),
    );
  return h(
    "details",
    { open: open || flags.length <= 8 },
    h("summary", null, `${verb} ${counted(flags.length, "flag")}`),
    h("ul", { class: "needs small" }, flags.map(item)),
  );
}

function backtestWords({ fine, fine_hit: wrong, others, new_matches: found, unchecked }) {
  return [
    `It also hits ${number(wrong)} of ${counted(fine, "conversation")} marked fine, `,
    `and ${number(found)} of ${number(others)} others.`,
    unchecked > 0 && ` It could not check ${number(unchecked)}.`,
  ];
}
