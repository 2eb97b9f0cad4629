// The tabs, and the links that open one with its question filled in.

import { showAnswerFor } from "./ask.js";
import { refreshBanners } from "./banners.js";
import { byId } from "./forms.js";
import "./gate.js";
import { verifyFromLink } from "./verify.js";

const TABS = ["gate", "verify", "ask"];

function select(chosen) {
  for (const name of TABS) {
    byId(name).hidden = name !== chosen;
    byId(`tab-${name}`).setAttribute("aria-selected", name === chosen);
    byId(`tab-${name}`).tabIndex = name === chosen ? 0 : -1;
  }
}

TABS.forEach((name, position) => {
  const tab = byId(`tab-${name}`);
  tab.addEventListener("click", () => {
    select(name);
    history.replaceState(null, "", name === "gate" ? "/" : `/#${name}`);
  });
  tab.addEventListener("keydown", (event) => {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (!step) return;
    const next = byId(`tab-${TABS.at((position + step) % TABS.length)}`);
    next.focus();
    next.click();
  });
});

byId("token-form").addEventListener("submit", (event) => {
  event.preventDefault();
  const address = new URL(location.href);
  address.searchParams.set("token", byId("token").value.trim());
  location.replace(address);
});

const link = new URLSearchParams(location.search);
if (link.get("cite")) {
  select("verify");
  verifyFromLink(link.get("cite"), link.get("quote") ?? "");
} else if (link.get("q")) {
  select("ask");
  showAnswerFor(link.get("q"));
} else {
  select(TABS.find((name) => location.hash === `#${name}`) ?? "gate");
}
refreshBanners();
