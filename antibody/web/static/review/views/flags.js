// Flags: pick those about one mistake, and distill them into a pattern. No model is called.

import { post } from "../../shared/api.js";
import { fill, h } from "../../shared/dom.js";
import { poll } from "../overview.js";
import { emptyState, field, notice, sheet } from "../parts/layout.js";
import { bindListKeys, traceAddress } from "../parts/trace-list.js";
import { counted } from "../parts/words.js";
import { address } from "../router.js";
import { drawDistilled } from "./distilled.js";
import { follow } from "./live.js";

const LEAD =
  "Pick the flags that are about one mistake, and distill them into a pattern that looks for it.";

export async function flagsView({ root, signal }) {
  const picked = new Set();
  let flags = [];
  let working = false;
  const outcome = h("div", { class: "stack", role: "status" });
  const list = h("div");
  const name = h("input", { placeholder: "promises-a-refund", oninput: update });
  const some = h("button", {
    class: "primary",
    onclick: () => distill({ name: name.value.trim() || name.placeholder, traces: [...picked] }),
  });
  const all = h("button", { onclick: () => distill({}) }, "Group and distill all");
  const controls = h(
    "div",
    { class: "card distill-bar" },
    field("Name of the mistake", name),
    some,
    all,
  );

  function update() {
    const notes = flags
      .filter(({ verdict }) => picked.has(verdict.trace))
      .map(({ verdict }) => verdict.note);
    name.placeholder = nameFrom(notes);
    some.textContent = picked.size
      ? `Distill ${counted(picked.size, "conversation")}`
      : "Distill the picked";
    some.disabled = working || !picked.size || !(name.value.trim() || name.placeholder);
    all.disabled = working;
    for (const box of list.querySelectorAll("input")) box.checked = picked.has(box.value);
  }

  function pick(traces, wanted) {
    for (const trace of traces) picked[wanted ? "add" : "delete"](trace);
    update();
  }

  function row({ verdict, quote }) {
    const alike = verdict.note ? flags.filter((other) => other.verdict.note === verdict.note) : [];
    const onchange = (event) => pick([verdict.trace], event.target.checked);
    const pickAlike = () =>
      pick(
        alike.map((other) => other.verdict.trace),
        true,
      );
    return h(
      "li",
      { class: "flag" },
      h(
        "label",
        null,
        h("input", { type: "checkbox", value: verdict.trace, onchange }),
        h("strong", { class: "written", dir: "auto" }, verdict.note || "No note"),
        h("span", { class: "excerpt", dir: "auto" }, quote),
      ),
      h(
        "div",
        { class: "row small muted" },
        alike.length > 1 &&
          h("button", { class: "quiet small", onclick: pickAlike }, `Pick all ${alike.length}`),
        verdict.by,
        h(
          "a",
          { href: traceAddress(verdict.trace, { span: verdict.span, pattern: "none" }) },
          "Open",
        ),
      ),
    );
  }

  function draw(latest) {
    flags = latest;
    const present = new Set(flags.map(({ verdict }) => verdict.trace));
    for (const trace of picked) if (!present.has(trace)) picked.delete(trace);
    const review = h("a", { class: "button", href: address("review") }, "Go to reviewing");
    controls.hidden = !flags.length;
    fill(
      list,
      flags.length
        ? h("ul", { class: "list" }, flags.map(row))
        : emptyState(
            "No flags are waiting",
            "A flag stays here until a pattern takes it up.",
            review,
          ),
    );
    update();
  }

  async function distill(request) {
    working = true;
    update();
    fill(outcome, notice("Looking for a rule that fits…", "info"));
    try {
      fill(outcome, drawDistilled(await post("/api/page/distill", request)));
      name.value = "";
      picked.clear();
    } catch (error) {
      fill(outcome, notice(error.message, "bad"));
    }
    working = false;
    update();
    if (!signal.aborted) scrollTo(0, 0);
    poll();
  }

  await follow("flags", {}, draw, signal);
  fill(root, sheet("Flags", LEAD, outcome, controls, list));
  bindListKeys(root, signal, "input[type=checkbox]");
}

/** The first words of the commonest note. */
function nameFrom(notes) {
  const groups = Map.groupBy(notes.filter(Boolean), (note) => note);
  const [commonest = ""] = [...groups.values()].sort((a, b) => b.length - a.length)[0] ?? [];
  return (commonest.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).slice(0, 6).join("-");
}
