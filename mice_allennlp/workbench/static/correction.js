// The box in which an edit is corrected, or another one is offered. Either is judged as it stands.
// What is typed there is a draft among the unsaved things at once, so closing the box loses nothing.
import { call } from "./api.js";
import { after, byId, element, sentence } from "./common.js";
import { madeOf } from "./decision.js";
import * as unsaved from "./unsaved.js";

const JUDGE_DELAY = 250;

const box = byId("corrected");
let visit, judging;
let wasTyped = false; // on this visit

// A text box has no carriage returns.
const asInBox = (text) => text.replace(/\r\n?/g, "\n");
const shownFor = (text) => asInBox(text ?? visit.edit.record.edited);
export const isOpen = () => !byId("correction").hidden;

// The box's text as it would be stored: null where it is the run's own edit.
function toStore() {
  const { text, record } = visit.edit;
  if (box.value === shownFor(text)) return text;
  if (box.value === shownFor(null)) return null;
  return /\r\n/.test(record.edited) ? box.value.replaceAll("\n", "\r\n") : box.value;
}

export function show(text, name) {
  byId("correction").hidden = false;
  byId("correction-name").textContent = name;
  box.value = text;
  judge();
  byId("correction").scrollIntoView({ block: "nearest" });
}

async function judge() {
  judging?.abort();
  const { signal } = (judging = new AbortController());
  const say = (text) => byId("judged").replaceChildren(element("p", { className: "muted" }, text));
  if (!box.value.trim()) return say("The text is empty.");
  say("Scoring…");
  const [{ number, key }, text] = [visit.line, toStore() ?? visit.edit.record.edited];
  try {
    await after(JUDGE_DELAY);
    // The server's template has escaped every text in it.
    byId("judged").innerHTML = (await call(`edits/${number}/correction`, { key, text }, signal)).html;
  } catch (error) {
    if (!signal.aborted) say(sentence(error.message));
  }
}

export function close() {
  judging?.abort();
  if (byId("correction").contains(document.activeElement)) byId("current").focus();
  byId("correction").hidden = true;
  byId("judged").replaceChildren();
}

// Returns whether the edit has a draft.
export function showDraft() {
  if (!(visit?.edit && unsaved.hasDraft(visit.line))) return false;
  const text = shownFor(unsaved.of(visit.line).changes.text);
  if (!isOpen() || box.value !== text) show(text, "Your correction, not saved yet");
  return true;
}

// Closes the box of the edit before, and opens this one's if it has a draft.
export function attach(next) {
  close();
  [visit, wasTyped] = [next, false];
  showDraft();
}

// With `selected` words, those are selected in the box.
export function open(selected) {
  if (!isOpen() && !showDraft()) show(shownFor(visit.edit.text), "Your correction");
  box.focus();
  if (!selected) return;
  const { start, words } = selected;
  const place = box.value.startsWith(words, start) ? start : box.value.indexOf(words);
  if (place >= 0) box.setSelectionRange(place, place + words.length);
}

// The change to store, if there is one. An offered edit, or a draft from another visit, counts
// only if it is `chosen`.
export function changes({ chosen }) {
  const counts = isOpen() && box.value.trim() && (chosen || (wasTyped && unsaved.hasDraft(visit.line)));
  return counts ? { text: toStore() } : {};
}

// The box closes, unless more was typed meanwhile.
export function wasStored(at) {
  if (at === visit && !unsaved.hasDraft(at.line)) close();
}

export function startCorrecting({ typed, save, discard }) {
  box.addEventListener("input", () => {
    const { line, edit } = visit;
    const draft = box.value.trim() ? { text: toStore() } : {};
    unsaved.put(line, unsaved.of(line)?.seen ?? madeOf(edit), { ...unsaved.choices(line), ...draft });
    wasTyped = true;
    judge();
    typed();
  });
  box.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("correction").requestSubmit();
  });
  byId("correction").addEventListener("submit", (event) => {
    event.preventDefault();
    save();
  });
  byId("discard").addEventListener("click", discard);
}
