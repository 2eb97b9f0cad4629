// Between a selection on screen, which counts UTF-16 units, and a span of the raw message.

import { places } from "./tree.js";

/** {line, start, end, quote}, within the first message that the selection covers; else null. */
export function selectedSpan(container) {
  const selection = getSelection();
  if (selection.isCollapsed || !selection.rangeCount) return null;
  const range = selection.getRangeAt(0);
  if (!container.contains(selection.anchorNode)) return null; // As after Select All.

  const covered = new Range();
  let span = null;
  for (const [node, place] of placedText(range.commonAncestorContainer)) {
    if (!range.intersectsNode(node)) continue;
    const from = node === range.startContainer ? range.startOffset : 0;
    const to = node === range.endContainer ? range.endOffset : node.length;
    if (from === to) continue;
    if (span && span.line !== place.line) break;
    if (!span) covered.setStart(node, from);
    covered.setEnd(node, to);
    span ??= { line: place.line, start: rawOffset(node, place, from) };
    span.end = rawOffset(node, place, to);
  }
  return span && { ...span, quote: covered.toString() };
}

/** Keep a span visible after the selection has gone, without touching the DOM. */
export function highlightSpan(container, span) {
  if (!CSS.highlights) return;
  const ranges = [];
  for (const [node, place] of span ? placedText(container) : []) {
    if (place.line !== span.line || place.end <= span.start || span.end <= place.start) continue;
    const range = new Range();
    range.setStart(node, screenOffset(node, place, span.start));
    range.setEnd(node, screenOffset(node, place, span.end));
    ranges.push(range);
  }
  CSS.highlights.set("draft", new Highlight(...ranges));
}

function* placedText(container) {
  const walker = document.createTreeWalker(container, NodeFilter.SHOW_TEXT);
  for (let node = container; node; node = walker.nextNode()) {
    if (places.has(node)) yield [node, places.get(node)];
  }
}

function rawOffset(node, place, units) {
  if (place.indivisible) return units === 0 ? place.start : place.end;
  return place.start + Array.from(node.data.slice(0, units)).length;
}

function screenOffset(node, place, offset) {
  return Array.from(node.data)
    .slice(0, Math.max(0, offset - place.start))
    .join("").length;
}
