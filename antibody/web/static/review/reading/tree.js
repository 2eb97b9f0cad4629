// Draws a message's tree, and remembers where in the raw message each text node came from.

import { h } from "../../shared/dom.js";

const OWN_TAGS = new Set(
  "p em strong s code pre blockquote ul ol li hr table thead tbody tr th td".split(" "),
);
const BLOCKS = new Set(["markdown", "plain", "json", "code-block", "code-label"]);

/** Text node → {line, start, end, indivisible}. Offsets count code points. */
export const places = new WeakMap();

/** `marks` are {line, start, end, kind}. Where two overlap, the earlier one shows. */
export function drawTree(tree, line, marks) {
  const own = marks.filter((mark) => mark.line === line);
  const draw = (node) => {
    if (typeof node === "string") return node;
    if (Array.isArray(node)) return drawLeaf(node, line, own);
    return drawElement(node, (node.children ?? []).map(draw));
  };
  return draw(tree);
}

function drawElement({ kind, detail }, children) {
  if (kind === "li") return h("li", { value: detail }, children);
  if (kind === "th" || kind === "td") return h(kind, { class: detail }, children);
  if (kind === "table") return h("div", { class: "scrolls", tabindex: 0 }, h(kind, null, children));
  if (OWN_TAGS.has(kind)) return h(kind, null, children);
  // A transcript's headings stay out of the page's outline, and its links go nowhere.
  if (/^h\d$/.test(kind)) return h("p", { class: `heading ${kind}` }, children);
  if (kind === "a") return h("span", { class: "link-label" }, children);
  return h(BLOCKS.has(kind) ? "div" : "span", { class: kind }, children);
}

function drawLeaf([start, end, text], line, marks) {
  const touching = marks.filter((mark) => mark.start < end && start < mark.end);
  const characters = Array.from(text);
  const indivisible = characters.length !== end - start;
  const edges = indivisible ? [] : touching.flatMap((mark) => [mark.start, mark.end]);
  const inside = edges.filter((edge) => start < edge && edge < end);
  const cuts = [...new Set([start, ...inside, end])].sort((a, b) => a - b);

  return cuts.slice(1).map((to, index) => {
    const from = cuts[index];
    const node = new Text(
      inside.length ? characters.slice(from - start, to - start).join("") : text,
    );
    places.set(node, { line, start: from, end: to, indivisible });
    const mark = touching.find((each) => each.start < to && from < each.end);
    return mark ? h("mark", { class: mark.kind }, node) : node;
  });
}
