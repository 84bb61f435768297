// Narrowing the list of a run's edits. The filters live in the page's address.
import { address, remember } from "./address.js";
import { call } from "./api.js";
import { after, byId, element, reporting } from "./common.js";
import { labelName } from "./decision.js";

const SEARCH_DELAY = 150;
const STATES = ["undecided", "accepted", "rejected"];

export const hasLabel = (line) => line.label !== null || (line.reader_label !== null && line.text === null);

export function results(line) {
  const names = [line.verdict, line.status ?? "not scored yet", line.outcome_name, line.probe, line.fails && "fails its probe", line.has_meaningful && "has a meaningful alternative"];
  return names.filter(Boolean).map((name) => name.replaceAll("_", " "));
}

// What each filter can find an edit by.
const FACETS = {
  state: (line) => [line.decision ?? "undecided", line.decision === "accepted" && !hasLabel(line) && "accepted with no label", line.text !== null && "corrected"],
  label: (line) => [`aimed at ${labelName(line, line.contrast_label)}`, line.label !== null && `labelled ${labelName(line, line.label)}`],
  verdict: results,
};
const form = byId("narrowing");
// The numbers of the edits that hold the words searched for, or null with no search.
let found = null;

// An edit passes a filter by any of the values that are chosen in it.
export function passing(lines) {
  const chosen = Object.entries(FACETS).map(([name, facet]) => [address.getAll(name), facet]).filter(([values]) => values.length);
  return lines.filter((line) => (found?.has(line.number) ?? true) && chosen.every(([values, facet]) => facet(line).some((value) => values.includes(value))));
}

// Only the server has the whole texts.
export async function search() {
  const words = address.get("search");
  const numbers = words?.trim() ? new Set((await call("search", { words })).edits) : null;
  if (words === address.get("search")) found = numbers;
}

// Each value with its name and its count. One that is chosen is there even if no edit has it.
function offered(name, lines) {
  const counts = new Map(name === "state" ? STATES.map((value) => [value, 0]) : []);
  for (const value of lines.flatMap(FACETS[name])) if (value) counts.set(value, (counts.get(value) ?? 0) + 1);
  const values = [...new Set([...counts.keys(), ...address.getAll(name)])];
  return (name === "state" ? values : values.sort()).map((value) => [value, `${value} (${counts.get(value) ?? 0})`]);
}

export function drawFilters(lines) {
  for (const name of ["state", "label"]) {
    form.elements[name].replaceChildren(new Option("any", ""), ...offered(name, lines).map(([value, text]) => new Option(text, value)));
    form.elements[name].value = address.get(name) ?? "";
  }
  const focused = form.querySelector("[name=verdict]:focus")?.value;
  const boxes = offered("verdict", lines).map(([value, text]) => {
    const checked = address.getAll("verdict").includes(value);
    return element("label", {}, element("input", { type: "checkbox", name: "verdict", value, checked }), text);
  });
  byId("verdicts").replaceChildren(...boxes);
  boxes.find(({ control }) => control.value === focused)?.control.focus();
}

export function startFilters(onChange) {
  const narrow = (filters) =>
    reporting(async () => {
      remember(filters);
      if ("search" in filters) {
        if (filters.search) await after(SEARCH_DELAY);
        if (filters.search !== (address.get("search") ?? "")) return;
        await search();
      }
      onChange();
    });
  form.elements.search.value = address.get("search") ?? "";
  form.addEventListener("submit", (event) => event.preventDefault());
  // Whoever chose a filter with the mouse goes on with the keys. The arrow keys must stay in it.
  let isByMouse = false;
  form.addEventListener("pointerdown", () => (isByMouse = true));
  form.addEventListener("keydown", () => (isByMouse = false));
  form.addEventListener("input", ({ target: { name, value } }) => {
    narrow({ [name]: name === "verdict" ? new FormData(form).getAll(name) : value });
    if (isByMouse && name !== "search") byId("current").focus();
  });
  byId("clear-filters").addEventListener("click", () => {
    form.elements.search.value = "";
    narrow({ state: "", verdict: "", label: "", search: "" });
  });
}
