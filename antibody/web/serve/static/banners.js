// The census, and whatever stops the gate from approving: fever, or a workspace that is not ready.

import { get } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { byId, counted, failure } from "./forms.js";

export async function refreshBanners() {
  try {
    const { gate, census } = await get("/v1/status");
    fill(byId("census"), census.summary);
    fill(byId("watching"), watchingText(gate));
    fill(
      byId("banners"),
      gate.fever && feverBanner(gate.cause),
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
