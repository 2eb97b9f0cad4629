// Single-key shortcuts. None fires from a field, with Ctrl, Alt or Cmd, or behind a dialog.

import { h } from "../shared/dom.js";

const MAY_REPEAT = new Set(["j", "k"]);
const TAKES_TYPING = "textarea, select, input:not([type=checkbox])";

export function bindKeys(actions, signal = undefined) {
  const onKey = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (event.defaultPrevented || document.querySelector("dialog[open]")) return;
    if (event.target.matches?.(TAKES_TYPING)) {
      if (event.key === "Escape") leaveField();
      return;
    }
    const key = keyOf(event);
    if (!Object.hasOwn(actions, key)) return;
    event.preventDefault();
    if (!event.repeat || MAY_REPEAT.has(key)) actions[key](event);
  };
  addEventListener("keydown", onKey, { signal });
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
