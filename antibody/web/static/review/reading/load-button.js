// A button that fetches what was left out, and gives way to it.

import { h } from "../../shared/dom.js";

/** `load` resolves to the nodes that replace the button. */
export function loadButton(label, load) {
  const onclick = async () => {
    button.disabled = true;
    try {
      const nodes = await load();
      button.replaceWith(...nodes.flat().filter(Boolean));
    } catch (error) {
      button.textContent = `${error.message} Try again`;
      button.disabled = false;
    }
  };
  const button = h("button", { class: "small load", onclick }, label);
  return button;
}
