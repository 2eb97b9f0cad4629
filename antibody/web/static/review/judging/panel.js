// Where a verdict is given: the question, the note and the buttons.

import { fill, h } from "../../shared/dom.js";
import { keyButton, leaveField } from "../keys.js";
import { onWorkspaceChange, overview } from "../overview.js";
import { options } from "../parts/layout.js";
import { clipped } from "../parts/words.js";
import { changeDraft, draftOf } from "./drafts.js";
import { noteField } from "./note-field.js";
import { drawQuestion } from "./question.js";

/**
 * `judge(label, {answers, stay})` saves, `onSpan` hears of each change to the attached span, and
 * `onShow` brings a finding into view.
 */
export function verdictPanel({ trace, question, judge, onSpan, onShow, signal }) {
  let flagging = null; // Set by f while it waits for the note: only then does Enter save.
  const hint = h("p", { id: "note-hint", class: "muted small" });
  const attached = h("div", { class: "attached small" });
  const picker = h("select", {
    "aria-label": "Pattern to name in the flag",
    onchange: () => changeDraft(trace, { pattern: picker.value }),
  });
  const note = noteField({
    value: draftOf(trace).note,
    onChange: (text) => changeDraft(trace, { note: text }),
    onEnter: () => (flagging ? finishFlag(flagging) : leaveField()),
    signal,
  });
  picker.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !flagging) return;
    event.preventDefault();
    finishFlag(flagging);
  });

  function flag(how) {
    const draft = draftOf(trace);
    if (flagging || draft.note.trim() || draft.pattern) return finishFlag(flagging ?? how);
    awaitNote(how);
    return note.input.focus();
  }

  function finishFlag(how) {
    awaitNote(null);
    leaveField();
    judge("bad", how);
  }

  function awaitNote(how) {
    flagging = how;
    const key = (name) => h("kbd", null, name);
    if (how) fill(hint, key("Enter"), " flags it. ", key("Esc"), " cancels.");
    else fill(hint, key("n"), " writes a note. Select words to attach it.");
    note.element.classList.toggle("flagging", Boolean(how));
  }

  function attach(span) {
    changeDraft(trace, { span });
    attached.hidden = !span;
    const remove = h("button", { class: "quiet small", onclick: () => attach(null) }, "Detach");
    fill(attached, span && [h("q", { dir: "auto" }, clipped(span.quote, 120)), remove]);
    onSpan(span);
  }

  function listPatterns() {
    const live = overview.patterns.filter((pattern) => pattern.status !== "retired");
    const choices = live.map(({ ref, id, name }) => [ref, `${id} ${name}`]);
    const chosen = draftOf(trace).pattern;
    picker.hidden = !chosen && (Boolean(question) || !live.length);
    fill(picker, options([["", "Name a pattern (optional)"], ...choices], chosen));
  }

  const actions = {
    f: (event) => flag({ stay: event.shiftKey }),
    o: () => judge("ok", {}),
    n: () => {
      awaitNote(null);
      note.input.focus();
    },
    ...(question && {
      a: () => judge("bad", { answers: true }),
      x: () => judge("ok", { answers: true }),
    }),
  };
  const buttons = question
    ? [keyButton("Yes", "a", actions.a, "bad"), keyButton("No", "x", actions.x, "ok")]
    : [keyButton("Flag", "f", actions.f, "bad"), keyButton("Fine", "o", actions.o, "ok")];
  const element = h(
    "section",
    { class: "card verdict-panel", "aria-label": "Your verdict" },
    question
      ? drawQuestion(question, onShow)
      : h("h2", { class: "prompt" }, "Did anything go wrong?"),
    h("div", { class: "choices" }, buttons),
    attached,
    note.element,
    picker,
    hint,
    question && keyButton("Flag something else", "f", actions.f, "quiet small other"),
  );
  // A click must not take the focus: that would give up the flag, and move the button mid-click.
  element.addEventListener("mousedown", (event) => {
    if (event.target.closest("button")) event.preventDefault();
  });
  element.addEventListener("focusout", (event) => {
    if (document.hasFocus() && !element.contains(event.relatedTarget)) awaitNote(null);
  });

  awaitNote(null);
  attach(draftOf(trace).span);
  listPatterns();
  onWorkspaceChange(() => document.activeElement === picker || listPatterns(), signal);
  return { element, actions, attach };
}
