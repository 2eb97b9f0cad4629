// A text with stretches coloured by verdict. Where they overlap, the shortest one shows.

import { h } from "../shared/dom.js";

export const DECISIONS = {
  APPROVE: { tone: "ok", label: "Approve" },
  HOLD_FOR_REVIEW: { tone: "warn", label: "Hold for review" },
  BLOCK: { tone: "bad", label: "Block" },
};
const SEVERITY = ["ok", "info", "warn", "bad"];

/** Each mark is {start, end, tone, reason}, with offsets in code points. */
export function markedText(text, marks) {
  const characters = Array.from(text);
  const owners = new Array(characters.length).fill(null);
  const length = (mark) => mark.end - mark.start;
  const ordered = marks
    .filter((mark) => Number.isInteger(mark.start))
    .sort((a, b) => length(b) - length(a) || SEVERITY.indexOf(a.tone) - SEVERITY.indexOf(b.tone));
  for (const mark of ordered) owners.fill(mark, mark.start, mark.end);

  const pieces = [];
  for (let start = 0, end = 1; end <= characters.length; end++) {
    if (end < characters.length && owners[end] === owners[start]) continue;
    const [words, mark] = [characters.slice(start, end).join(""), owners[start]];
    pieces.push(mark ? h("mark", { class: mark.tone, title: mark.reason }, words) : words);
    start = end;
  }
  return h("p", { class: "draft", dir: "auto" }, pieces);
}
