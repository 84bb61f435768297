// Typing a row, seeing its probabilities and its words, and asking why not another label.
import { showView } from "./address.js";
import { call } from "./api.js";
import { after, byId, clearError, element, reporting } from "./common.js";
import { Searching } from "./searching.js";
import { own } from "./storage.js";
import { marked, marks, moveMarks, setMarks, showWords } from "./words.js";

const SCORE_DELAY = 60;
const WORDS_DELAY = 350;
const MOST_WORDS = 600;
const ALTERNATIVES = 2;
const MOST_KEPT_ROWS = 20;
const KINDS = {
  meaningful: "The fewest changes that speak for the other label.",
  complete: "Goes on until a reader would give the whole text the other label.",
  cause: "The least that must be taken out for the label to change.",
  brittle: "A change that should not matter, and does.",
  any: "The fewest words, however it reads.",
};

let model, shape, fields, typing, asked;
let earlier = []; // the rows that were replaced
let wasTyped = false; // since the row was put there
const searching = new Searching(byId("progress"), () => {
  hint("Cancelled.");
  byId("go").focus();
});

const hint = (text) => (byId("hint").textContent = text ?? KINDS[byId("find").value]);
const lines = (text) => text.split("\n").filter((line) => line.trim());
const row = () =>
  Object.fromEntries(Array.from(fields, ([key, { value }]) => [key, key === model.options_key ? lines(value) : value]));
const nameOf = (label) => (model.options_key ? row()[model.options_key][label] : label);
const emptyRow = ({ keys }) => Object.fromEntries(keys.map((key) => [key, ""]));
const hasText = () => Array.from(fields.values()).some(({ value }) => value.trim());
const withKeys = (count) => model.shapes.find(({ keys }) => keys.length === count) ?? model.shapes[0];
export const focusText = () => fields.get(shape.keys[0]).focus();

// The key that still needs a text, and what to say of it.
function lacking() {
  if (!fields.get(shape.field).value.trim()) return [shape.field, fields.size > 1 ? `Type the ${shape.field} first.` : "Type a text first."];
  return row()[model.options_key]?.length < 2 && [model.options_key, "Give at least two options, one a line."];
}

// A row that was kept under another model's keys fills the boxes in order.
function showInputs(values) {
  const texts = Object.values(values);
  [shape, fields, wasTyped] = [withKeys(texts.length), new Map(), false];
  setMarks();
  byId("pair").checked = shape.keys.length === 2;
  byId("restore").hidden = !earlier.length;
  byId("inputs").replaceChildren(
    ...shape.keys.map((key, i) => {
      const value = [values[key] ?? texts[i] ?? ""].flat().join("\n");
      const area = element("textarea", { name: key, value, dir: "auto", rows: key === shape.field || key === model.options_key ? 4 : 2 });
      fields.set(key, area);
      const note = key === model.options_key ? ", one a line" : shape.keys.length > 1 && key === shape.field ? ", which is edited" : "";
      return element("label", {}, key + note, area);
    }),
  );
  const area = fields.get(shape.field);
  let [old, selectionStart] = [area.value, 0];
  area.addEventListener("beforeinput", ({ inputType }) => (selectionStart = inputType.startsWith("history") ? Infinity : area.selectionStart));
  area.addEventListener("input", () => {
    moveMarks(old, area.value, selectionStart, area.selectionEnd);
    [old, selectionStart] = [area.value, 0];
  });
  typed();
}

function replaceRow(values) {
  if (hasText()) earlier.push(row());
  showInputs(values);
  fields.get(shape.field).focus();
}

// What was typed in the meantime goes to the far end of the rows that can be brought back.
function restoreRow() {
  const values = earlier.pop();
  if (wasTyped && hasText()) earlier.unshift(row());
  showInputs(values);
  fields.get(shape.field).focus();
}

export function tryRow(values) {
  showView("try");
  replaceRow(values);
  keep();
}

function keep() {
  const asking = { find: byId("find").value, contrast: byId("contrast").dataset.chosen };
  own.write("try", { row: row(), earlier: earlier.slice(-MOST_KEPT_ROWS), marks, wasTyped, ...asking });
}

function resume(kept) {
  earlier = kept.earlier;
  if (model.finds.includes(kept.find)) byId("find").value = kept.find;
  if (kept.contrast) byId("contrast").dataset.chosen = kept.contrast;
  showInputs(kept.row);
  setMarks(kept.marks);
  wasTyped = kept.wasTyped;
}

// All that was said of the text before goes at once. The labels' names stay, so that nothing jumps.
function typed() {
  typing?.abort();
  searching.stop();
  clearError();
  hint();
  for (const id of ["aiming", "unread", "result"]) byId(id).hidden = true;
  for (const bar of byId("probabilities").querySelectorAll("i")) [bar.style.width, bar.nextSibling.textContent] = [0, ""];
  for (const cell of byId("probabilities").children) cell.className = "";
  if (lacking()) return clearScores();
  const { signal } = (typing = new AbortController());
  reporting(async () => {
    await after(SCORE_DELAY);
    const scores = await call("score", { row: row() }, signal).catch((error) => {
      if (!signal.aborted) clearScores();
      throw error;
    });
    showScores(scores);
    await after(WORDS_DELAY);
    const { words, more } = await call("words", { row: row(), most: MOST_WORDS }, signal);
    showWords(row()[shape.field], words, more);
  });
}

function clearScores() {
  byId("probabilities").replaceChildren();
  byId("contrast").replaceChildren(new Option("another label", ""));
}

function rounded(probability) {
  const places = [2, 3, 4, 5, 6].find((count) => Number(probability.toFixed(count)) !== 0.5);
  return probability.toFixed(places ?? 2);
}

function showScores({ label, probabilities, value, others, read: [start, end], characters }) {
  const cells = (name, share, figure) => {
    const bar = element("i");
    bar.style.width = `${100 * share}%`;
    const className = name === label || others.includes(`not ${name}`) ? "predicted" : "";
    return [element("span", { className }, nameOf(name)), bar, element("span", { className }, figure)];
  };
  const each = () => Object.entries(probabilities).flatMap(([name, share]) => cells(name, share, rounded(share)));
  byId("probabilities").replaceChildren(...(value === null ? each() : cells(label, 0, value.toPrecision(4))));
  const { chosen } = byId("contrast").dataset;
  byId("contrast").replaceChildren(...others.map((name) => new Option(nameOf(name), name, false, name === chosen)));
  const [count, all] = [end - start, characters].map((number) => number.toLocaleString("en"));
  byId("unread").hidden = end - start >= characters;
  byId("unread").textContent = `The model reads only ${start ? (end < characters ? "" : "the last ") : "the first "}${count} of these ${all} characters, so only they can be edited.`;
}

function question() {
  const { value, dataset } = byId("contrast");
  const text = row()[shape.field];
  const contrast_label = value === dataset.chosen ? value : null;
  return { row: row(), contrast_label, find: byId("find").value, protect: marked("locked", text), only: marked("aimed", text) };
}

async function ask() {
  if (lacking()) {
    hint(lacking()[1]);
    return fields.get(lacking()[0]).focus();
  }
  const request = question();
  if (searching.isRunning && asked === JSON.stringify(request)) return;
  asked = JSON.stringify(request);
  clearError();
  hint();
  byId("result").hidden = true;
  const first = await searching.run("Searching", "explain", { ...request, alternatives: 0 });
  showResult(first);
  byId("result").scrollIntoView({ block: "nearest" });
  if (first.status !== "flipped" || request.find === "complete") return;
  showResult(await searching.run("Looking for other edits", "explain", { ...request, alternatives: ALTERNATIVES }, { showsAttempts: false }));
}

function showResult({ html, offered }) {
  const result = byId("result");
  const hadFocus = result.contains(document.activeElement);
  result.innerHTML = html; // The server's template has escaped every text in it.
  result.hidden = false;
  offered.forEach((text, i) => {
    const button = element("button", { type: "button", className: "take" }, "Go on from this text");
    button.addEventListener("click", () => replaceRow({ ...row(), [shape.field]: text }));
    result.querySelectorAll(".diff")[i].after(button);
  });
  if (hadFocus) byId("go").focus();
}

export function startTrying(described) {
  model = described;
  for (const option of [...byId("find").options]) if (!model.finds.includes(option.value)) option.remove();
  byId("find").value = model.find;
  byId("find").addEventListener("change", () => hint());
  byId("pair").parentElement.hidden = model.shapes.length < 2;
  byId("pair").addEventListener("change", ({ target }) => {
    const chosen = withKeys(target.checked ? 2 : 1);
    replaceRow({ ...emptyRow(chosen), [chosen.field]: row()[shape.field] });
  });
  byId("restore").addEventListener("click", restoreRow);
  byId("inputs").addEventListener("input", () => {
    wasTyped = true;
    typed();
  });
  byId("inputs").addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("ask").requestSubmit();
  });
  byId("contrast").addEventListener("change", ({ target }) => (target.dataset.chosen = target.value));
  byId("ask").addEventListener("submit", (event) => {
    event.preventDefault();
    reporting(ask);
  });
  for (const type of ["input", "change", "click"]) byId("try").addEventListener(type, keep);
  const kept = own.read("try");
  if (kept) resume(kept);
  else showInputs(emptyRow(model.shapes[0]));
}
