// The box in which an edit is corrected, or another one is offered. Either is judged as it stands.
import { after, byId, call, clearError, element, reporting, sentence } from "./common.js";
import { Searching } from "./searching.js";

const JUDGE_DELAY = 250;

const box = byId("corrected");
const looking = new Searching(byId("looking"), () => byId("current").focus());
// What was typed and is not stored yet, by the edit's key. It outlasts a save that failed.
const drafts = new Map();
let visit, judging;

// A text box has no carriage returns.
const asInBox = (text) => text.replace(/\r\n?/g, "\n");
const stored = ({ text, record }) => text ?? record.edited;

function show(text, name) {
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
  const [{ number, key }, text] = [visit.line, box.value];
  try {
    await after(JUDGE_DELAY);
    // The server's template has escaped every text in it.
    byId("judged").innerHTML = (await call(`edits/${number}/correction`, { key, text }, signal)).html;
  } catch (error) {
    if (!signal.aborted) say(sentence(error.message));
  }
}

function hide() {
  judging?.abort();
  if (byId("correction").contains(document.activeElement)) byId("current").focus();
  byId("correction").hidden = true;
  byId("judged").replaceChildren();
}

// Closes the box of the edit before, and opens this one's if it has a draft.
export function attach(next) {
  looking.stop();
  hide();
  visit = next;
  if (visit?.edit && drafts.has(visit.line.key)) show(drafts.get(visit.line.key), "Your correction, not saved yet");
}

export function open() {
  if (!visit?.edit) return;
  looking.stop();
  if (byId("correction").hidden) show(stored(visit.edit), "Your correction");
  box.focus();
}

export function discard() {
  drafts.delete(visit?.line.key);
  looking.stop();
  hide();
}

// The change to store, if there is one. An offered edit counts only if it is `chosen`.
export function changes({ chosen }) {
  if (byId("correction").hidden || !(chosen || drafts.has(visit.line.key))) return {};
  const { edited } = visit.edit.record;
  if (box.value === asInBox(stored(visit.edit))) return { text: visit.edit.text };
  if (box.value === asInBox(edited)) return { text: null };
  return { text: /\r\n/.test(edited) ? box.value.replaceAll("\n", "\r\n") : box.value };
}

// The box closes, unless more was typed meanwhile.
export function wasStored(at) {
  const text = asInBox(stored(at.edit));
  if (drafts.get(at.line.key) === text) drafts.delete(at.line.key);
  if (at === visit && box.value === text) hide();
}

// Returns whether there was another edit.
export async function offerAnother() {
  const at = visit;
  at.offered ??= [];
  const body = { key: at.line.key, shown: [stored(at.edit), ...at.offered] };
  const { text } = await looking.run("Looking for another edit", `edits/${at.line.number}/another`, body);
  if (text === null) return false;
  at.offered.push(text);
  show(text, "Another edit, to take the place of the one above");
  return true;
}

export const isLooking = () => looking.isRunning;

export function startCorrecting(save) {
  box.addEventListener("input", () => {
    looking.stop();
    drafts.set(visit.line.key, box.value);
    judge();
  });
  box.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("correction").requestSubmit();
  });
  byId("correction").addEventListener("submit", (event) => {
    event.preventDefault();
    clearError();
    reporting(save);
  });
  byId("discard").addEventListener("click", discard);
  addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());
}
