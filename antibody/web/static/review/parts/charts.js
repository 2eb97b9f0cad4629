// Small drawings. Each has its figures beside it or in its label, so none relies on sight alone.

import { h, svg } from "../../shared/dom.js";
import { counted, number, percent, range, when } from "./words.js";

/** A share on a scale of 0 to 100%, with its 95% interval as a band. `basis` is what it is from. */
export function intervalBar(label, interval, basis) {
  const at = (share) => `${share * 100}%`;
  const figures = interval
    ? [
        h("strong", null, percent(interval.value)),
        h("span", { class: "muted" }, ` (${range(interval)})`),
      ]
    : h("span", { class: "muted" }, "not known yet");
  const drawing = svg(
    "svg",
    { class: "interval", "aria-hidden": "true" },
    svg("rect", { class: "track", y: 5, width: "100%", height: 4, rx: 2 }),
    interval && [
      svg("rect", {
        class: "band",
        x: at(interval.low),
        y: 2,
        width: at(interval.high - interval.low),
        height: 10,
        rx: 5,
      }),
      svg("circle", { cx: at(interval.value), cy: 7, r: 5 }),
    ],
  );
  const caption = h("div", { class: "row apart small" }, label, h("span", null, figures));
  return h("div", null, caption, drawing, h("p", { class: "muted basis" }, basis));
}

/** Hits as a share of what each scan checked, so that a larger scan does not look worse. */
export function trendChart(allScans) {
  const scans = allScans.slice(-20);
  const caption = (figure) => h("div", { class: "row apart small" }, "Hit rate, scan by scan", figure);
  if (!scans.length) return caption(h("span", { class: "muted" }, "no scan yet"));
  const shares = scans.map(({ hits, checked }) => hits / checked);
  const tallest = Math.max(...shares) || 1;
  const outOf = ({ hits, checked }) => `${number(hits)} of ${number(checked)} checked`;
  const bars = scans.map((scan, index) => {
    const height = Math.max(1, (shares[index] / tallest) * 14);
    const title = svg("title", null, `${when(scan.at)}: ${percent(shares[index])}, ${outOf(scan)}`);
    return svg("rect", { x: `${index * 5}%`, y: 14 - height, width: "4%", height, rx: 1 }, title);
  });
  const label = `Hit rate in each scan, oldest first: ${shares.map((x) => percent(x)).join(", ")}`;
  return h(
    "div",
    null,
    caption(h("strong", null, percent(shares.at(-1)))),
    svg("svg", { class: "trend", role: "img", "aria-label": label }, bars),
    h("p", { class: "muted basis" }, `In the latest scan: ${outOf(scans.at(-1))}`),
  );
}

/** Kinds of mistake found, against conversations reviewed. It flattens when few are left. */
export function discoveryChart(discoveries, reviewed) {
  const width = Math.max(reviewed, ...discoveries, 1);
  const steps = discoveries.map(
    (after, index) => `H${(after / width) * 100}V${100 - ((index + 1) / discoveries.length) * 95}`,
  );
  const line = `M0 100${steps.join("")}H100`;
  const label = `New kinds came up after ${discoveries.join(", ")} of ${reviewed} conversations`;
  return h(
    "div",
    { class: "stack tight" },
    h("p", { class: "muted small end" }, `${counted(discoveries.length, "kind")} so far`),
    svg(
      "svg",
      {
        class: "discovery",
        viewBox: "0 0 100 100",
        preserveAspectRatio: "none",
        role: "img",
        "aria-label": label,
      },
      svg("path", { class: "area", d: `${line}V100Z` }),
      svg("path", { class: "line", d: line }),
    ),
    h(
      "div",
      { class: "row apart muted small" },
      h("span", null, "Start"),
      `${number(reviewed)} reviewed`,
    ),
  );
}
