// Every view has an address: #/name?parameters.

import { queryString } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { emptyState } from "./parts/layout.js";

const root = document.getElementById("view");
let views = {};
let leaving = new AbortController();

export function address(name, parameters = {}) {
  const query = queryString(parameters);
  return `#/${name}${query && "?"}${query}`;
}

export function currentAddress() {
  const [, name, query] = location.hash.match(/^#\/([^?]*)\??(.*)$/) ?? [];
  return { name: name || "review", parameters: Object.fromEntries(new URLSearchParams(query)) };
}

/** Resolves when the view is on screen. */
export function go(name, parameters) {
  return visit(address(name, parameters));
}

export function visit(hash) {
  if (hash !== location.hash) history.pushState(null, "", hash);
  return show();
}

/** Record a view's own change, such as a filter, without drawing it again. */
export function rewriteAddress(name, parameters) {
  history.replaceState(null, "", address(name, parameters));
}

/**
 * The table holds, by name, a function that loads a view. A view is
 * `async ({root, parameters, signal})`, and its signal aborts when the reviewer leaves.
 */
export function startRouter(table) {
  views = table;
  addEventListener("hashchange", show);
  return show();
}

export function showFailure(error) {
  if (error.name === "AbortError") return;
  // A browser remembers a module that failed to load, until the page is loaded again.
  const onclick = () => (error.status === undefined ? location.reload() : show());
  const retry = h("button", { onclick }, "Try again");
  fill(root, emptyState("This could not be shown", error.message, retry));
  root.ariaBusy = "false";
  if (error.status === undefined) throw error;
}

async function show() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const { name, parameters } = currentAddress();
  dispatchEvent(new CustomEvent("navigated", { detail: name }));
  root.ariaBusy = "true";
  root.focus({ preventScroll: true });
  if (name !== "review" && name !== "trace") scrollTo(0, 0);
  try {
    const view = Object.hasOwn(views, name) ? await views[name]() : notFound;
    if (!signal.aborted) await view({ root, parameters, signal });
    if (!signal.aborted) root.ariaBusy = "false";
  } catch (error) {
    if (!signal.aborted) showFailure(error);
  }
}

function notFound() {
  const back = h("a", { class: "button", href: address("review") }, "Back to reviewing");
  fill(root, emptyState("There is no such page", "The address may be incomplete.", back));
}
