// The list of a run's edits, and the count of what is left.
import { call } from "./api.js";
import { byId, counted, element } from "./common.js";
import { labelName } from "./decision.js";
import { drawFilters, passing, results, search, startFilters } from "./filters.js";

const LINES_AT_ONCE = 60;
const MARKS = { accepted: "✓", rejected: "✕" };

export const run = { edits: [] };
let current, first, last;

const isOpen = (line) => !line.decision;
export const matching = () => passing(run.edits);

export const neighbour = (line, step) =>
  step > 0 ? matching().find(({ number }) => number > line.number) : matching().findLast(({ number }) => number < line.number);

export const firstToShow = () => matching().find(isOpen) ?? matching()[0];

// After a decision: the next edit in the list that needs one. If none does, simply the next.
export function following(line) {
  const open = matching().filter(isOpen);
  return open.find(({ number }) => number > line.number) ?? open[0] ?? neighbour(line, 1);
}

// Rows with the same texts share a decision.
export function update({ key, decision, label, text, contrast_label, change, status, verdict, has_meaningful }) {
  for (const line of run.edits.filter((each) => each.key === key)) {
    Object.assign(line, { decision, label, text, change }, line.contrast_label === contrast_label && { status, verdict, has_meaningful });
  }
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
  drawFilters(run.edits);
  const lines = listed();
  const hadFocus = byId("edits").contains(document.activeElement);
  byId("edits").replaceChildren(...lines.slice(first, last).map(drawLine));
  if (hadFocus) byId("current").focus();
  byId("earlier").hidden = !(first > 0);
  byId("later").hidden = !(last < lines.length);
}

function drawLine(line) {
  const [before, old, written, rest] = line.change;
  const changed = [old && element("del", {}, old), written && element("ins", {}, written)].filter(Boolean);
  const facts = [line.decision, line.label !== null && `labelled ${labelName(line, line.label)}`, line.text !== null && "corrected"].filter(Boolean);
  const button = element(
    "button",
    { type: "button", value: line.number, tabIndex: -1, className: line.decision ?? "", ariaCurrent: line === current ? "true" : null },
    element("b", {}, `${line.number + 1}`, element("i", { ariaHidden: true }, MARKS[line.decision] ?? "")),
    element("span", { dir: "auto" }, before, ...changed, rest),
    element("small", {}, facts.length ? facts.join(" · ") : `${results(line)[0]} · aimed at ${labelName(line, line.contrast_label)}`),
  );
  return element("li", {}, button);
}

function drawNotes({ rows_missing, failed, skipped, errors, skips }) {
  byId("unfinished").hidden = !rows_missing;
  byId("unfinished").textContent = `The run is not finished: ${counted(rows_missing, "row")} to go. New edits appear here as it makes them.`;
  const kinds = [failed && `${counted(failed, "row")} failed`, skipped && `${counted(skipped, "row")} skipped`].filter(Boolean);
  const notes = [...errors, ...skips].map(({ row, message }) => `Row ${row}: ${message}`);
  if (failed + skipped > notes.length) notes.push("The run's report.html gives the reason for each row.");
  byId("unedited").hidden = !kinds.length;
  byId("unedited").firstChild.textContent = `With no edit: ${kinds.join(", ")}`;
  byId("unedited").lastChild.replaceChildren(...notes.map((note) => element("li", {}, note)));
}

export async function refresh() {
  const [{ edits, ...facts }] = await Promise.all([call("edits"), search()]);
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
  startFilters(() => {
    [first, last] = [0, LINES_AT_ONCE];
    open(matching().includes(current) ? current : firstToShow());
  });
  const unfold = (isShown) => (byId("show-list").ariaExpanded = byId("review").classList.toggle("listing", isShown));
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
