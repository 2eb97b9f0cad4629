// One message: who said it, and its text, folded or in pieces if it is long.

import { fill, h } from "../../shared/dom.js";
import { counted } from "../parts/words.js";
import { loadButton } from "./load-button.js";
import { drawTree } from "./tree.js";

const SPEAKERS = { system: "System", user: "User", assistant: "Assistant", tool: "Result" };

/** `source` has `marks`, and `message(parameters)`, which fetches more of this trace. */
export function drawMessage(message, source) {
  const kind = message.is_call ? "call" : message.role;
  const attributes = { class: `message ${kind}`, "data-line": message.line };
  if (message.body) return h("div", attributes, byline(message), drawBody(message, source));

  const size = message.shared ? "same in many conversations" : counted(message.length, "character");
  const summary = h(
    "summary",
    null,
    byline(message, h("span", { class: "fold" }, size)),
    h("span", { class: "preview" }, message.preview),
  );
  const content = h("div");
  const unfold = async () => {
    if (!details.open || content.querySelector(".body")) return;
    try {
      fill(content, drawBody(await source.message({ line: message.line }), source));
    } catch (error) {
      fill(content, h("p", { class: "notice bad" }, error.message));
    }
  };
  const details = h("details", { ...attributes, ontoggle: unfold }, summary, content);
  return details;
}

function byline(message, extra) {
  return h(
    "span",
    { class: "byline" },
    h("span", { class: "speaker" }, message.is_call ? "Tool call" : SPEAKERS[message.role]),
    message.tool && !(message.is_call && message.body) && h("code", null, message.tool),
    extra,
    h("span", { class: "line", title: "Message number" }, `#${message.line}`),
  );
}

function drawBody(message, source) {
  const { line, length } = message;
  const draw = (piece) => drawTree(piece.body, line, source.marks);
  const earlier = (end) =>
    end > 0 &&
    loadButton(`Show earlier text (${counted(end, "character")})`, async () => {
      const piece = await source.message({ line, end });
      return [earlier(piece.start), draw(piece)];
    });
  const later = (start) =>
    start < length &&
    loadButton(`Show more (${counted(length - start, "character")} left)`, async () => {
      const piece = await source.message({ line, start });
      return [draw(piece), later(piece.end)];
    });
  return h(
    "div",
    { class: "body", dir: "auto" },
    earlier(message.start),
    draw(message),
    later(message.end),
  );
}
