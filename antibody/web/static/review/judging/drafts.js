// An unsaved note, with its span and pattern. It belongs to its trace, and survives a reload.

import { inBrowser } from "../storage.js";

const BLANK = { note: "", span: null, pattern: "" };

export function draftOf(trace) {
  return { ...BLANK, ...inBrowser.get(`draft.${trace}`, null) };
}

export function changeDraft(trace, changes) {
  const draft = { ...draftOf(trace), ...changes };
  inBrowser.set(`draft.${trace}`, draft.note || draft.span || draft.pattern ? draft : null);
}

export function dropDraft(trace) {
  changeDraft(trace, BLANK);
}
