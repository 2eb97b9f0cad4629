// The census, and whatever stops the gate from approving: fever, or a workspace that is not ready.

import { get } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { byId, counted, failure } from "./forms.js";

/** `result` is this page's own latest decision, which outranks what other callers have seen. */
export async function refreshBanners(result) {
  try {
    const { gate, census, census_error } = await get("/v1/status");
    const { fever, cause } = result ?? gate;
    fill(byId("census"), census?.summary ?? census_error);
    fill(byId("watching"), watchingText(gate));
    fill(
      byId("banners"),
      fever && feverBanner(cause),
      gate.problems.map((problem) => h("p", { class: "notice bad" }, problem)),
    );
  } catch (error) {
    fill(byId("banners"), failure(error));
  }
}

function watchingText({ watching, calibrating }) {
  const advising = calibrating ? `, and ${calibrating} giving advice` : "";
  return `${counted(watching, "pattern")} watching${advising}.`;
}

function feverBanner(cause) {
  return h(
    "p",
    { id: "fever", class: "notice warn" },
    h("strong", null, "Fever mode. "),
    `${cause} What can be blocked locally is still blocked, and everything else is held.`,
  );
}
