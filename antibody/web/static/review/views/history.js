// History: your own verdicts, any of which can be opened and changed.

import { fill, h } from "../../shared/dom.js";
import { emptyState, sheet, verdictLine } from "../parts/layout.js";
import { bindListKeys, traceAddress, traceList, traceRow } from "../parts/trace-list.js";
import { when } from "../parts/words.js";
import { address } from "../router.js";
import { follow } from "./live.js";

const PAGE = 100;

export async function historyView({ root, parameters, signal }) {
  const offset = Number(parameters.offset ?? 0);
  const draw = (entries) => {
    const older = h(
      "a",
      { class: "button", href: address("history", { offset: offset + PAGE }) },
      "Older",
    );
    const content = entries.length
      ? [traceList("History", entries.map(row)), entries.length === PAGE && h("div", null, older)]
      : emptyState("No verdicts yet", "What you flag or mark fine will be listed here.");
    fill(root, sheet("History", "Your verdicts, newest first. Open one to change it.", content));
  };
  bindListKeys(root, signal);
  await follow("history", { offset, limit: PAGE }, draw, signal);
}

function row({ trace, verdict, pattern, opening }) {
  return traceRow(
    traceAddress(trace, { span: verdict.span, pattern: pattern ?? "none" }),
    h("div", { class: "headline" }, h("strong", { dir: "auto" }, opening)),
    verdictLine(verdict, when(verdict.at)),
  );
}
