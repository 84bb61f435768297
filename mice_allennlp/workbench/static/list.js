// The list of a run's edits, its filters, and the count of what is left.
import { address, byId, call, counted, element, remember } from "./common.js";

const LINES_AT_ONCE = 60;
const MARKS = { accepted: "✓", rejected: "✕" };

export const run = { edits: [] };
let current, first, last, lines;

const nameOf = (line, label) => (line.has_options ? `option ${label}` : label);
export const hasLabel = (line) => line.label !== null || (line.reader_label !== null && line.text === null);

// What each filter can find an edit by.
const FACETS = {
  state: (line) => [
    line.decision ?? "undecided",
    line.decision === "accepted" && !hasLabel(line) && "accepted with no label",
    line.text !== null && "corrected",
  ],
  verdict: (line) => [line.verdict, line.status, line.outcome, line.probe, line.fails && "fails its probe"].map((name) => name && name.replaceAll("_", " ")),
  label: (line) => [`aimed at ${nameOf(line, line.contrast_label)}`, line.label !== null && `labelled ${nameOf(line, line.label)}`],
};
const field = (name) => byId("narrowing").elements[name];
const isOpen = (line) => !line.decision;

export function matching() {
  const facets = Object.keys(FACETS).filter((name) => address.has(name));
  const words = address.get("search")?.trim().toLowerCase();
  const hasWords = (line) => `${line.row}\n${line.change.join("\n")}`.toLowerCase().includes(words);
  return run.edits.filter((line) => facets.every((name) => FACETS[name](line).includes(address.get(name))) && (!words || hasWords(line)));
}

export const neighbour = (line, step) =>
  step > 0 ? matching().find(({ number }) => number > line.number) : matching().findLast(({ number }) => number < line.number);

export const firstToShow = () => matching().find(isOpen) ?? matching()[0];

// After a decision: the next edit in the list that needs one. If none does, simply the next.
export function following(line) {
  const open = matching().filter(isOpen);
  return open.find(({ number }) => number > line.number) ?? open[0] ?? neighbour(line, 1);
}

// Rows with the same texts share a decision.
export function update({ key, decision, label, text }) {
  for (const line of run.edits) if (line.key === key) Object.assign(line, { decision, label, text });
  draw();
}

export function mark(line) {
  current = line;
  const place = Math.max(0, listed().indexOf(line));
  if (!(first <= place && place < last)) [first, last] = [Math.max(0, place - LINES_AT_ONCE / 2), place + LINES_AT_ONCE];
  draw();
  byId("edits").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
}

// The edit under review stays in the list until it is left, even if its decision takes it out.
function listed() {
  const found = new Set(matching());
  return run.edits.filter((line) => found.has(line) || line === current);
}

function draw() {
  const left = run.edits.filter(isOpen).length;
  const here = matching().filter(isOpen).length;
  Object.assign(byId("done"), { max: run.edits.length || 1, value: run.edits.length - left });
  const all = `${left.toLocaleString("en")} of ${counted(run.edits.length, "edit")} left`;
  byId("left").textContent = left ? all + (here < left ? `, ${here.toLocaleString("en")} in the list` : "") : run.edits.length ? "All decided" : "No edits";
  for (const name of Object.keys(FACETS)) drawFilter(name);
  lines = listed();
  const hadFocus = byId("edits").contains(document.activeElement);
  byId("edits").replaceChildren(...lines.slice(first, last).map(drawLine));
  if (hadFocus) byId("current").focus();
  byId("earlier").hidden = !(first > 0);
  byId("later").hidden = !(last < lines.length);
}

function drawFilter(name) {
  const chosen = address.get(name) ?? "";
  const counts = new Map([...(name === "state" ? ["undecided", "accepted", "rejected"] : []), chosen].map((value) => [value, 0]));
  for (const value of run.edits.flatMap(FACETS[name])) counts.set(value, (counts.get(value) ?? 0) + 1);
  const values = [...counts.keys()].filter(Boolean);
  if (name === "label") values.sort();
  field(name).replaceChildren(new Option("any", ""), ...values.map((value) => new Option(`${value} (${counts.get(value)})`, value)));
  field(name).value = chosen;
}

function drawLine(line) {
  const [before, old, written, rest] = line.change;
  const changed = [old && element("del", {}, old), written && element("ins", {}, written)].filter(Boolean);
  const facts = [line.decision, line.label !== null && `labelled ${nameOf(line, line.label)}`, line.text !== null && "corrected"].filter(Boolean);
  const result = FACETS.verdict(line).find(Boolean);
  const button = element(
    "button",
    { type: "button", value: line.number, tabIndex: -1, className: line.decision ?? "", ariaCurrent: line === current ? "true" : null },
    element("b", {}, `${line.number + 1}`, element("i", { ariaHidden: true }, MARKS[line.decision] ?? "")),
    element("span", { dir: "auto" }, before, ...changed, rest),
    element("small", {}, facts.length ? facts.join(" · ") : `${result} · aimed at ${nameOf(line, line.contrast_label)}`),
  );
  return element("li", {}, button);
}

function drawNotes({ rows_missing, failed, skipped, errors }) {
  byId("unfinished").hidden = !rows_missing;
  byId("unfinished").textContent = `The run is not finished: ${counted(rows_missing, "row")} to go. New edits appear here as it makes them.`;
  const kinds = [failed && `${counted(failed, "row")} failed`, skipped && `${counted(skipped, "row")} skipped`].filter(Boolean);
  const notes = errors.map(({ row, message }) => `Row ${row}: ${message}`);
  if (failed + skipped > errors.length) notes.push("The run's report.html gives the reason for each row.");
  byId("unedited").hidden = !kinds.length;
  byId("unedited").firstChild.textContent = `With no edit: ${kinds.join(", ")}`;
  byId("unedited").lastChild.replaceChildren(...notes.map((note) => element("li", {}, note)));
}

export async function refresh() {
  const { edits, ...facts } = await call("edits");
  if (run.edits.some(({ key }, number) => edits[number]?.key !== key)) {
    throw new Error("the server has other edits than this page shows. Reload the page.");
  }
  Object.assign(run, facts, { edits: edits.map((line, number) => Object.assign(run.edits[number] ?? { number }, line)) });
  drawNotes(run);
  draw();
}

// `open` gets the edit that the user chose, or nothing if the filters leave none.
export function startList(open) {
  [first, last] = [0, LINES_AT_ONCE];
  const narrow = (filters) => {
    remember(filters);
    field("search").value = address.get("search") ?? "";
    [first, last] = [0, LINES_AT_ONCE];
    open(matching().includes(current) ? current : firstToShow());
  };
  const unfold = (isShown) => (byId("show-list").ariaExpanded = byId("review").classList.toggle("listing", isShown));
  const form = byId("narrowing");
  field("search").value = address.get("search") ?? "";
  form.addEventListener("submit", (event) => event.preventDefault());
  // Whoever chose a filter with the mouse goes on with the keys. The arrow keys must stay in it.
  let isByMouse = false;
  form.addEventListener("pointerdown", () => (isByMouse = true));
  form.addEventListener("keydown", () => (isByMouse = false));
  form.addEventListener("input", ({ target }) => {
    narrow({ [target.name]: target.value });
    if (isByMouse && target.name !== "search") byId("current").focus();
  });
  byId("clear-filters").addEventListener("click", () => narrow({ state: "", verdict: "", label: "", search: "" }));
  byId("edits").addEventListener("click", ({ target }) => {
    const button = target.closest("button");
    if (!button) return;
    unfold(false);
    open(run.edits[button.value]);
    byId("current").focus();
  });
  byId("show-list").addEventListener("click", () => {
    unfold();
    mark(current);
  });
  for (const [id, back, on] of [["earlier", LINES_AT_ONCE, 0], ["later", 0, LINES_AT_ONCE]]) {
    byId(id).addEventListener("click", () => {
      [first, last] = [Math.max(0, first - back), last + on];
      draw();
    });
  }
}
