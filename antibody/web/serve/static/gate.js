// The Gate tab: the decision beside the service's score, then the draft with its verdicts.

import { post } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { refreshBanners } from "./banners.js";
import { byId, connect, counted } from "./forms.js";
import { DECISIONS, markedText } from "./marks.js";

const CASE_STATUS = {
  found: "On the trusted list",
  mismatch: "Miscited",
  fabricated: "Fabricated",
  misstated: "Holding misstated",
  not_in_corpus: "On neither list",
  doubtful: "Doubtful",
  own_matter: "The memo's own matter, not checked",
};

connect("gate", "Checking…", async () => {
  const text = byId("draft").value;
  const result = await post("/v1/gate", { text });
  refreshBanners(result);
  return [summary(result), h("div", { class: "columns" }, reasons(result), draft(text, result))];
});

function summary(result) {
  const { tone, label } = DECISIONS[result.decision];
  const count = result.findings.length;
  const services = result.checks.map((check) => check.details).filter((details) => details?.service);
  return h(
    "div",
    { class: "tiles" },
    tile({ id: "decision", class: `tile ${tone}` }, "antibody's decision", label,
      count ? `${counted(count, "finding")}. Do not send this yet.` : "No watching pattern stands against it."),
    services.map(scoreTile),
  );
}

function scoreTile({ service, score, accuracy }) {
  const attributes = { class: "tile score" };
  const title = `${service} score`;
  if (accuracy === "unavailable") return tile(attributes, title, "No answer", "The service is out.");
  if (accuracy === "not_scored") return tile(attributes, title, "Not scored", "It did not check this text.");
  return tile(attributes, title, score === null ? "None given" : `${score} / 100`, "A signal, never a decision.");
}

function tile(attributes, title, value, caption) {
  const small = (text) => h("span", { class: "small" }, text);
  return h("div", attributes, small(title), h("strong", null, value), small(caption));
}

/** Every mention of a case, short forms included, in the colour of what it did to the decision. */
function casesOf(result) {
  return result.checks.flatMap((check) => {
    const decides = result.findings.some((each) => each.pattern === check.pattern);
    const toneOf = ({ decision, status }) => {
      if (status === "own_matter") return "info";
      if (decision === "APPROVE") return "ok";
      if (!decides) return "info";
      return check.action === "hold" ? "warn" : DECISIONS[decision].tone;
    };
    return (check.details?.cases ?? []).map((each) => ({ ...each, tone: toneOf(each) }));
  });
}

function draft(text, result) {
  const marks = [
    ...casesOf(result),
    ...result.findings.map((each) => ({ ...each, tone: DECISIONS[each.decision].tone })),
    ...[...result.advice, ...result.dismissed].map((each) => ({ ...each, tone: "info" })),
  ];
  return h("div", { class: "card stack tight" }, h("h2", null, "The draft"), markedText(text, marks));
}

function reasons(result) {
  const passed = casesOf(result).filter((each) => each.decision === "APPROVE");
  const authorities = [...new Set(passed.map((each) => each.authority).filter(Boolean))];
  return h(
    "div",
    { class: "stack tight" },
    result.findings.map((each) => findingCard(each, DECISIONS[each.decision], result)),
    result.advice.map((each) => findingCard(each, { tone: "info", label: "Advice" }, result)),
    result.dismissed.map((each) => findingCard(each, { tone: "info", label: "Dismissed by a person" }, result)),
    authorities.map((name) =>
      h("article", { class: "card edged ok stack tight" },
        h("div", null, h("span", { class: "badge ok" }, CASE_STATUS.found)), h("p", null, name))),
    passed.filter((each) => each.status === "own_matter").map((each) =>
      h("article", { class: "card edged info stack tight" },
        h("div", null, h("span", { class: "badge info" }, CASE_STATUS.own_matter)), h("p", null, each.text))),
    result.notes.map((note) => h("p", { class: "small muted" }, note)),
    result.findings.some((each) => each.pattern) &&
      h("p", { class: "small muted" }, "To rule on draft ", h("code", null, result.trace), ", run ", h("code", null, "antibody review"), "."),
  );
}

function findingCard(finding, { tone, label }, result) {
  const about = casesOf(result).find((each) => each.start === finding.start && each.reason === finding.reason);
  return h(
    "article",
    { class: `card edged ${tone} finding stack tight` },
    h("div", { class: "row" },
      h("span", { class: `badge ${tone}` }, label),
      about && h("strong", { class: "small" }, CASE_STATUS[about.status]),
      finding.pattern && h("span", { class: "small muted" }, `${finding.pattern} ${finding.name}`)),
    finding.quote && h("blockquote", { class: "clamped", dir: "auto" }, finding.quote),
    h("p", null, finding.reason),
    finding.fix && h("p", { class: "fix notice ok" }, h("strong", null, "Fix: "), finding.fix),
  );
}
