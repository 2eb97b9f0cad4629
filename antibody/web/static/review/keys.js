// Single-key shortcuts. None fires from a field, with Ctrl, Alt or Cmd, or behind a dialog.

import { h } from "../shared/dom.js";

const MAY_REPEAT = new Set(["j", "k"]);
const TAKES_TYPING = "textarea, select, input:not([type=checkbox])";
const ENDS_TYPING = new Set(["Enter", "Escape", "Tab"]);
// Letters that, when nothing takes them, are a note with no field to go to. The other shortcuts
// are idle in some views, and between two conversations.
const STARTS_A_NOTE = /^[^oaxujksre]$/;
const PAUSE_MS = 700;

const bound = new Set();
let typing = null; // {at, field}: the latest key that was text, and the field that took it, if any.

export function bindKeys(actions, signal = undefined) {
  if (signal?.aborted) return;
  const binding = { actions };
  bound.add(binding);
  signal?.addEventListener("abort", () => bound.delete(binding));
}

addEventListener("pointerdown", () => (typing = null));
addEventListener("keydown", (event) => {
  if (ENDS_TYPING.has(event.key)) typing = null;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.defaultPrevented || document.querySelector("dialog[open]")) return;
  const key = keyOf(event);
  if (event.target.matches?.(TAKES_TYPING)) {
    if (event.key === "Escape") leaveField();
    if (key.length === 1) noteTyping();
    return;
  }
  const action = [...bound].find(({ actions }) => Object.hasOwn(actions, key))?.actions[key];
  if (isStray(key, action)) {
    event.preventDefault();
    typing = { at: Date.now() };
    dispatchEvent(new Event("straytyping"));
  } else if (action) {
    event.preventDefault();
    if (!event.repeat || MAY_REPEAT.has(key)) action(event);
    noteTyping();
  }
});

function noteTyping() {
  const field = document.activeElement;
  typing = field?.matches("textarea") ? { at: Date.now(), field } : null;
}

/** Words that miss the note field must not act, letter by letter, as verdicts. */
function isStray(key, action) {
  if (key.length !== 1) return false;
  const goesOn = typing && Date.now() - typing.at < PAUSE_MS && !typing.field?.isConnected;
  return goesOn || (!action && /\p{L}/u.test(key) && STARTS_A_NOTE.test(key));
}

export function leaveField() {
  document.getElementById("view").focus({ preventScroll: true });
}

export function keyButton(label, key, onclick, style = "") {
  const hint = h("kbd", { "aria-hidden": "true" }, key);
  return h("button", { class: style, onclick, "aria-keyshortcuts": key }, label, hint);
}

/** On a layout with no Latin letters, the key in the same place stands in. */
function keyOf({ key = "", code = "" }) {
  const otherScript = /^\p{L}$/u.test(key) && !/\p{Script=Latin}/u.test(key);
  return (otherScript ? code.replace("Key", "") : key).toLowerCase();
}
