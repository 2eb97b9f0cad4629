// The list of keys.

import { h } from "../shared/dom.js";

const KEYS = {
  Judge: [
    ["f", "Flag it: say what went wrong, then press Enter"],
    ["Shift F", "Flag it and stay, to flag something else too"],
    ["o", "It is fine"],
    ["a", "Accept: yes, it has this pattern's mistake"],
    ["x", "Dismiss: no, it does not"],
    ["n", "Write a note, without judging yet"],
    ["u", "Undo your last verdict"],
  ],
  Move: [
    ["j", "Next"],
    ["k", "Previous"],
    ["s", "Skip, and do not ask again in this tab"],
    ["e", "Go to the highlighted text, or to the end"],
    ["r", "Show the text exactly as written"],
    ["/", "Search"],
    ["Esc", "Leave a field"],
  ],
};

export function showHelp() {
  const close = h("button", { class: "small", onclick: () => dialog.close() }, "Close");
  const dialog = h(
    "dialog",
    { "aria-labelledby": "help-title", onclose: () => dialog.remove() },
    h(
      "div",
      { class: "stack" },
      h("div", { class: "row apart" }, h("h2", { id: "help-title" }, "Keys"), close),
      Object.entries(KEYS).map(group),
      h("p", { class: "muted" }, "Select words in a message first to attach your note to them."),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
}

function group([title, keys]) {
  const rows = keys.map(([key, does]) => [h("dt", null, h("kbd", null, key)), h("dd", null, does)]);
  return h("section", { class: "stack tight" }, h("h3", null, title), h("dl", null, rows));
}
