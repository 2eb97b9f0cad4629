// The Verify tab: a citation, or a quotation and its source.

import { post } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { byId, connect, share } from "./forms.js";
import { nearestPassage, receipt } from "./receipts.js";

const STATUS = {
  found: ["ok", "Found"],
  verified: ["ok", "Verified"],
  mismatch: ["bad", "Mismatch"],
  fabricated: ["bad", "Fabricated"],
  rejected: ["bad", "Rejected"],
  not_in_corpus: ["warn", "Not in corpus"],
};

const show = connect("verify", "Verifying…", verify);

export function verifyFromLink(citation, quote) {
  byId("citation").value = citation;
  byId("quote").value = quote;
  show(verify);
}

async function verify() {
  const [citation, quote] = [byId("citation").value, byId("quote").value.trim()];
  const { results } = await post("/v1/verify", quote ? { quote, source: citation } : { citation });
  return [results.map(card), h("div", null, share({ cite: citation, quote }))];
}

function card(result) {
  const [tone, label] = STATUS[result.status];
  return h(
    "article",
    { class: `card edged ${tone} stack tight` },
    h("div", { class: "row" }, h("span", { class: `badge ${tone}` }, label), result.citation && h("strong", null, result.citation)),
    h("p", null, result.message),
    result.fix && h("p", { class: "fix notice ok" }, h("strong", null, "Fix: "), result.fix),
    (result.warnings ?? []).map((warning) => h("p", { class: "notice warn" }, warning)),
    result.receipt && result.status !== "fabricated" && receipt(result.receipt),
    result.nearest && nearestPassage(result.nearest),
  );
}
