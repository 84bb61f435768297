// The part of the address after the #: the token, and the place, which is the view, the edit and
// the filters.
import { byId } from "./common.js";
import { own } from "./storage.js";

export const address = new URLSearchParams(location.hash.slice(1));
const place = () => [...address].filter(([name]) => name !== "token");
let placeName;

// Pasting an address that differs only there does not load the page again.
export let isReloading = false;
addEventListener("hashchange", () => {
  isReloading = true;
  location.reload();
});

// A value may be a list.
export function remember(values) {
  for (const [name, value] of Object.entries(values)) {
    address.delete(name);
    for (const each of [value].flat().filter(Boolean)) address.append(name, each);
  }
  history.replaceState(null, "", `#${address}`);
  if (placeName) own.write(placeName, place());
}

// The address that the server prints has no place, so it leads to the last one in that run.
export function resumePlace(run) {
  placeName = `place ${run.key}`;
  if (!place().length) for (const [name, value] of own.read(placeName) ?? []) address.append(name, value);
}

export function showView(name) {
  for (const view of ["review", "try"]) {
    byId(view).hidden = view !== name;
    byId(`to-${view}`).ariaCurrent = view === name ? "page" : null;
  }
  document.body.dataset.view = name;
  remember({ view: name === "try" && !byId("views").hidden && name });
}
