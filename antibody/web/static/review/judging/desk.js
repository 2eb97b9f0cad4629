// One conversation on screen, with all that is needed to judge it.

import { get } from "../../shared/api.js";
import { fill, h } from "../../shared/dom.js";
import { publishHeight } from "../frame.js";
import { bindKeys, keyButton } from "../keys.js";
import { onWorkspaceChange } from "../overview.js";
import { changeDetector } from "../parts/latest.js";
import { badge } from "../parts/layout.js";
import { highlightSpan, selectedSpan } from "../reading/selection.js";
import { drawTranscript, scrollToFocus } from "../reading/transcript.js";
import { showFailure } from "../router.js";
import { inTab } from "../storage.js";
import { detailsCard, verdictsCard } from "./context.js";
import { draftOf } from "./drafts.js";
import { verdictPanel } from "./panel.js";
import { findingsOf } from "./question.js";
import { retract, save } from "./saving.js";

export const asWritten = () => inTab.get("plain", false);

export function fetchReading(id, focus, signal, more = {}) {
  const { line, start, end } = focus ?? {};
  return get("/api/page/reading", { id, line, start, end, plain: asWritten(), ...more }, signal);
}

/**
 * `step` is {trace, why, question}. `heading` says why it is shown. `moves` has next, previous,
 * skip and judged; any but the last may be missing. The desk is dead once `signal` aborts.
 */
export function openDesk(root, { reading, step, heading, moves, origin, signal }) {
  const { question } = step;
  const paper = h("div", { class: "paper" });
  const panelSlot = h("div", { class: "panel-slot" });
  const verdicts = h("div", { class: "verdicts-slot" });
  const plainToggle = keyButton("As written", "r", togglePlain, "quiet small");
  const hasChanged = changeDetector();
  let panel;
  let panelLife = new AbortController();
  signal.addEventListener("abort", () => panelLife.abort());

  function drawPaper(shown) {
    const { mine, teammates } = shown.verdicts;
    const flags = [...mine, ...teammates].filter((each) => each.verdict === "bad" && each.span);
    const marks = [
      ...(shown.focus ? [{ ...shown.focus, kind: "evidence" }] : []),
      ...findingsOf(question).map((finding) => ({ ...finding, kind: "finding" })),
      ...flags.map(({ span }) => ({ ...span, kind: "flagged" })),
    ];
    fill(paper, drawTranscript(shown, marks, asWritten(), signal));
    plainToggle.ariaPressed = String(asWritten());
    highlightSpan(paper, draftOf(reading.id).span);
    drawVerdicts(shown.verdicts);
  }

  function drawVerdicts(given) {
    if (!hasChanged(given)) return;
    const onUndo = async (verdict) => (await retract(verdict)) && reread(reading.focus, false);
    fill(verdicts, verdictsCard(given, { onUndo, onShow: reread }));
  }

  function drawPanel() {
    panelLife.abort();
    panelLife = new AbortController();
    const onSpan = (span) => highlightSpan(paper, span);
    panel = verdictPanel({
      trace: reading.id,
      question,
      judge,
      onSpan,
      onShow: reread,
      signal: panelLife.signal,
    });
    bindKeys(panel.actions, panelLife.signal);
    fill(panelSlot, panel.element);
  }

  async function reread(focus, scroll = true) {
    try {
      drawPaper(await fetchReading(reading.id, focus, signal));
      if (scroll) scrollToFocus(paper, focus?.line);
    } catch (error) {
      showFailure(error);
    }
  }

  function togglePlain() {
    inTab.set("plain", !asWritten());
    reread(reading.focus, Boolean(reading.focus));
  }

  function judge(verdict, { answers, stay }) {
    if (signal.aborted) return;
    const { note, span, pattern } = draftOf(reading.id);
    const named = answers ? question.pattern.ref : (verdict === "bad" && pattern) || null;
    const isMeant = span && (verdict === "bad" || note.trim()); // People select text as they read.
    const request = {
      trace: reading.id,
      verdict,
      note: note.trim(),
      fm: named,
      span: isMeant ? { line: span.line, start: span.start, end: span.end } : null,
      // A question's draw is random for its own pattern only.
      via: question && !answers ? "search" : step.why,
    };
    save(request, origin, async () => {
      if (signal.aborted) return;
      getSelection().removeAllRanges();
      if (!stay && (answers || !question) && (await moves.judged())) return;
      drawPanel();
      await reread(reading.focus, false);
    });
  }

  function onSelection() {
    const span = selectedSpan(paper);
    const clickedAway = paper.contains(getSelection().anchorNode) && !draftOf(reading.id).note;
    if (span || clickedAway) panel.attach(span);
  }

  const move = (label, key, action) => action && keyButton(label, key, action, "quiet small");
  const bar = h(
    "div",
    { class: "desk-bar row apart" },
    h(
      "div",
      { class: "row small muted" },
      heading,
      reading.draft && badge("Draft, not sent", "warn"),
    ),
    h(
      "div",
      { class: "row moves" },
      plainToggle,
      move("Previous", "k", moves.previous),
      move("Next", "j", moves.next),
      move("Skip", "s", moves.skip),
    ),
  );
  const aside = h("aside", { "aria-label": "Judging" }, panelSlot, verdicts, detailsCard(reading));
  const title = h("h1", { class: "visually-hidden" }, `Conversation ${reading.id}`);
  fill(root, h("div", { class: "desk" }, title, bar, paper, aside));
  drawPaper(reading);
  drawPanel();
  root.focus({ preventScroll: true });
  scrollToFocus(paper, reading.focus?.line);

  const toEvidence = () => reread(reading.focus ?? { line: reading.messages });
  const keys = { j: moves.next, k: moves.previous, s: moves.skip, r: togglePlain, e: toEvidence };
  bindKeys(Object.fromEntries(Object.entries(keys).filter(([, action]) => action)), signal);
  document.addEventListener("selectionchange", onSelection, { signal });
  // `selectionchange` is queued, so a quick key can arrive before it.
  addEventListener("keydown", () => getSelection().isCollapsed || onSelection(), {
    signal,
    capture: true,
  });
  signal.addEventListener("abort", publishHeight(panelSlot, "--panel"));
  onWorkspaceChange(
    async () => drawVerdicts(await get("/api/page/verdicts", { id: reading.id }, signal)),
    signal,
  );
}
