// The Ask tab. Opening a link shows a stored answer or the passages; only the button may spend.

import { get, post } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { byId, connect, counted, share } from "./forms.js";
import { documentLine, receipt } from "./receipts.js";

const SEARCHES = { bm25: "keywords", embeddings: "meaning" };

const show = connect("ask", "Searching…", async () =>
  answerView(await post("/v1/ask", { question: byId("question").value })),
);

export function showAnswerFor(question) {
  byId("question").value = question;
  show(async () => answerView(await get("/v1/ask", { q: question })));
}

function answerView(answer) {
  return [
    answer.uncached &&
      h("p", { class: "notice info" }, "No model has answered this yet. Press Ask to send it to one, which may cost money."),
    answer.summary && h("div", { class: "card stack tight" }, h("h2", null, "Summary"), h("p", { dir: "auto" }, answer.summary)),
    answer.claims.map(claimCard),
    answer.cannot_answer &&
      h("p", { class: "notice warn" }, h("strong", null, answer.claims.length ? "Left open: " : "No answer. "), answer.cannot_answer),
    h("div", { class: "stack tight" }, answer.notices.map((notice) => h("p", { class: "small muted" }, notice))),
    answer.passages.length > 0 &&
      h("details", { open: answer.claims.length === 0 },
        h("summary", null, `${counted(answer.passages.length, "passage")} retrieved`),
        h("div", { class: "stack tight" }, answer.passages.map(passageCard))),
    h("div", { class: "row" }, share({ q: answer.question }), answer.cached && h("span", { class: "badge" }, "Stored answer")),
  ];
}

function claimCard(claim) {
  return h(
    "article",
    { class: "card edged ok claim stack tight" },
    h("div", { class: "row" },
      h("span", { class: "badge ok" }, "Quotation verified"),
      h("span", { class: "badge" }, `${claim.grade} (model-assigned)`)),
    h("p", { dir: "auto" }, claim.text),
    receipt(claim.receipt),
  );
}

function passageCard(passage) {
  return h(
    "article",
    { class: "card passage stack tight" },
    documentLine(passage),
    h("blockquote", { dir: "auto" }, passage.text),
    h("p", { class: "small muted" }, `Found by ${passage.found_by.map((search) => SEARCHES[search]).join(" and ")}`),
  );
}
