// Going through a run's edits, and what each key or button does. An action belongs to the edit
// that was open when the user acted.
import { address, remember } from "./address.js";
import { findAnother, looking } from "./another.js";
import { load } from "./api.js";
import * as card from "./card.js";
import { after, byId, clearError, reporting, sentence } from "./common.js";
import * as correction from "./correction.js";
import { described, isSame, madeOf } from "./decision.js";
import { startExport } from "./export.js";
import { released, startKeys } from "./keys.js";
import * as list from "./list.js";
import { drawConflict, drawUnsaved } from "./notices.js";
import * as saving from "./saving.js";
import { scoreCorrections } from "./scoring.js";
import { tryRow } from "./trying.js";
import * as unsaved from "./unsaved.js";

// A decided edit stays this long, so that the decision shows and a label can still follow it.
const PAUSE = 400;
const GROWTH_DELAY = 5000;

// One stay on an edit: its `line` in the list and, once that is loaded, the whole `edit`.
let visit;
let [pending, waiting] = [Promise.resolve(), 0];

const say = (text) => (byId("said").textContent = text);
const stateOf = ({ line, edit }) => `Edit ${line.number + 1} is ${described(edit, edit)}`;

// Keys may come faster than the server answers, so each action waits for the one before it.
function inTurn(action) {
  waiting++;
  return (pending = pending.then(() => reporting(action)).then(() => --waiting || drawNotices()));
}

// For an action that needs the edit to be loaded, and that keeps it open.
function here(action) {
  const at = visit;
  at.leaving = null;
  inTurn(() => visit === at && at.edit && action(at));
}

function drawNotices() {
  const isOnlyTheBox = (line) => correction.isOpen() && !Object.keys(unsaved.choices(line)).length;
  const isInView = (entry) => entry.key === visit?.edit?.key && (unsaved.conflicts(visit.edit) || isOnlyTheBox(entry));
  drawUnsaved(isInView, { open, drop, save: (line) => inTurn(() => saveEntry(line)) });
  drawConflict(visit?.edit, { drop: () => drop(visit.line), overrule });
  byId("undo").disabled = !saving.canUndo();
}

function draw(at) {
  unsaved.settle(at.edit);
  list.update(at.edit);
  if (visit === at) card.draw(at.line, at.edit);
  score();
}

function score() {
  scoreCorrections(() => [...(visit ? [visit.line] : []), ...list.run.edits], (line, edit, error) => {
    if (error) return line === visit?.line && byId("said").append(` Its correction is not scored. ${sentence(error.message)}`);
    // Only the scores may be new: a decision changes on the page only when the user acts.
    if (isSame(edit, line)) list.update(edit);
    if (line === visit?.line && visit.edit && isSame(edit, visit.edit)) card.draw(line, (visit.edit = edit));
  });
}

function open(line, edit) {
  if (line && line === visit?.line && visit.edit && !edit) {
    list.mark(line);
    card.markSearched();
    correction.showDraft();
    return drawNotices();
  }
  keepDraft();
  looking.stop();
  const at = (visit = line && { line });
  correction.attach(at);
  list.mark(line);
  byId("desk").classList.toggle("empty", !line);
  byId("nothing").hidden = Boolean(line);
  byId("nothing").firstChild.textContent = list.run.edits.length ? "No edit passes these filters." : "This run has no edit to review.";
  byId("clear-filters").hidden = !list.run.edits.length;
  byId("conflict").hidden = true;
  remember({ edit: line && line.number + 1 });
  if (!line) return inTurn(() => {});
  byId("number").value = line.number + 1;
  byId("current").ariaBusy = true;
  const arrive = (loaded) => {
    at.edit = loaded;
    draw(at);
    if (visit !== at) return;
    byId("sheet").scrollTop = 0;
    correction.attach(at);
  };
  if (edit) arrive(edit);
  else inTurn(async () => visit === at && arrive(await load(line)));
}

// Says what became of a change. `saved` resolves with whether it is stored.
async function reported(at, saved) {
  try {
    const isStored = await saved;
    say(isStored ? `${stateOf(at)}.` : `Edit ${at.line.number + 1} is not saved until you choose.`);
    return isStored;
  } catch (error) {
    say(`Edit ${at.line.number + 1} is not saved.`);
    throw error;
  } finally {
    draw(at);
  }
}

async function save(at, changes) {
  const isStored = await reported(at, saving.save(at, changes));
  if (isStored && "text" in changes) correction.wasStored(at);
  return isStored;
}

async function saveEntry(line) {
  clearError();
  const at = line === visit?.line && visit.edit ? visit : { line, edit: await load(line) };
  if (unsaved.of(line)) await save(at, unsaved.of(line).changes);
}

function overrule() {
  const stored = madeOf(visit.edit);
  byId("current").focus();
  here(async (at) => unsaved.of(at.line) && (await reported(at, saving.overrule(at, stored))) && correction.wasStored(at));
}

function drop(line, keep) {
  clearError();
  if (unsaved.of(line)) say(`What was not saved of edit ${line.number + 1} is discarded. Undo brings it back.`);
  saving.drop(line, keep);
  if (line.key === visit?.line.key) correction.close();
  byId("current").focus({ preventScroll: true });
  drawNotices();
}

function keepDraft(options = { chosen: false }) {
  const [at, changes] = [visit, correction.changes(options)];
  if ("text" in changes) inTurn(() => save(at, changes));
}

// `choose` gets the edit, and returns a decision or a label. With both in, the next edit comes.
function decide(choose) {
  const at = visit;
  const [typed, inBox] = [false, true].map((chosen) => correction.changes({ chosen }));
  // Whoever acts before the edit is drawn has seen only its line.
  if (!at.edit) at.listed = madeOf(at.line);
  at.leaving = null;
  inTurn(async () => {
    if (!at.edit) return say(`Edit ${at.line.number + 1} had not been shown, so nothing was decided.`);
    const choice = choose(at.edit);
    if (!choice) return;
    const isRepeated = choice.decision === at.edit.decision;
    if (!(await save(at, { ...choice, ...(choice.decision === "rejected" ? typed : inBox) }))) return;
    const { decision, label } = at.edit;
    if (!decision) byId("said").append(" Now accept or reject it.");
    else if (decision === "accepted" && label === null && !isRepeated) byId("said").append(" Give its true label, or accept again to go on without one.");
    else goOn(at);
  });
}

async function goOn(at) {
  const leaving = (at.leaving = Symbol());
  const isWanted = () => visit === at && at.leaving === leaving && !document.activeElement.matches("input, textarea");
  await after(PAUSE);
  inTurn(async () => {
    const next = list.following(at.line);
    if (!isWanted()) return;
    if (!next) return byId("said").append(list.run.edits.every((line) => line.decision) ? " That was the last one, so you can export them." : " That was the last one in the list.");
    const edit = await load(next);
    await released();
    if (isWanted()) open(next, edit);
  });
}

function undo() {
  visit.leaving = null;
  inTurn(async () => {
    if (!saving.canUndo()) return;
    const [at, isUndone] = await saving.undo();
    if (at.edit && at.line === visit?.line) draw(Object.assign(visit, { edit: at.edit }));
    else if (list.run.edits.includes(at.line)) open(at.line, at.edit);
    if (isUndone) say(at.edit ? `Undone. ${stateOf(at)} again.` : "Undone. What you discarded is back, and not saved yet.");
  });
}

function move(step) {
  const next = list.neighbour(visit.line, step);
  if (next) open(next);
  else say(`This is the ${step > 0 ? "last" : "first"} edit in the list.`);
}

// No other text takes the box while a draft is unsaved.
function isBoxFree() {
  if (!correction.showDraft()) return true;
  say("Save or discard your correction first.");
  return false;
}

function offer(text) {
  if (isBoxFree()) correction.show(text, "Another text, to take the place of the one above");
}

function another(at) {
  if (looking.isRunning || !isBoxFree()) return;
  reporting(async () => {
    const text = await findAnother(at);
    if (text === null) say("There is no other edit: no flip was found that reads well and differs from those shown.");
    else offer(text);
  });
}

const ACTIONS = {
  j: () => move(1),
  k: () => move(-1),
  a: () => decide(() => ({ decision: "accepted" })),
  r: () => decide(() => ({ decision: "rejected" })),
  u: undo,
  c() {
    looking.stop();
    // At once, so that the next letters go into the box.
    if (visit.edit) correction.open();
    else document.activeElement.blur();
    here(() => correction.open());
  },
  n() {
    keepDraft();
    here(another);
  },
  w() {
    remember({ whole: !address.has("whole") });
    byId("whole").ariaPressed = address.has("whole");
  },
  t: () => here(({ edit }) => tryRow(edit.row)),
  x: () => here(async (at) => (await save(at, { decision: null, label: null })) && at.edit.text && byId("said").append(" To take the correction back, use the run's own edit.")),
};

function actionFor(key) {
  const labelled = (edit) => key - 1 in card.keyedLabels(edit) && { label: card.keyedLabels(edit)[key - 1] };
  return /^[1-9]$/.test(key) ? () => decide(labelled) : ACTIONS[key];
}

function act(action) {
  clearError();
  if (visit) action();
}

// Typing over words that are selected in the edit corrects them.
function typeOver() {
  const selected = visit?.edit && card.selectedWords();
  if (selected) {
    visit.leaving = null;
    correction.open(selected);
  }
  return Boolean(selected);
}

function goTo() {
  const line = list.run.edits[byId("number").value - 1];
  if (line) return act(() => open(line));
  say(`Give a number from 1 to ${list.run.edits.length}.`);
  byId("number").value = visit.line.number + 1;
}

async function refresh() {
  await list.refresh();
  if (!visit?.edit) open(visit?.line ?? list.firstToShow());
  score();
}

// Another tab has typed, saved or dropped something, perhaps on a decision that is newer.
function followOtherTab(key) {
  const at = visit;
  inTurn(async () => {
    const line = list.run.edits.find((each) => each.key === key);
    if (!line || (unsaved.of(line) && isSame(unsaved.of(line).seen, at?.edit?.key === key ? at.edit : line))) return;
    const edit = await load(line).catch(() => null);
    if (edit) draw(at?.edit?.key === key ? Object.assign(at, { edit }) : { line, edit });
  });
  if (key === at?.line.key) correction.attach(at);
}

export async function startReview(run) {
  unsaved.startUnsaved(run, followOtherTab);
  list.startList((line) => {
    clearError();
    open(line);
  });
  await list.refresh();
  card.startCard({
    label: (label) => act(() => decide(() => ({ label }))),
    use(text) {
      keepDraft();
      here(() => offer(text));
    },
  });
  correction.startCorrecting({
    typed() {
      looking.stop();
      drawNotices();
    },
    save: () => act(() => keepDraft({ chosen: true })),
    discard: () => drop(visit.line, unsaved.choices(visit.line)),
  });
  startKeys({
    has: (key) => Boolean(actionFor(key)),
    press: (key) => act(actionFor(key)),
    typeOver,
    typing: () => say("Typing decides nothing. To correct the text, press C, or select a word and type over it."),
    escape() {
      looking.stop();
      correction.close();
      drawNotices();
    },
  });
  startExport(() => {
    keepDraft();
    return inTurn(list.refresh);
  });
  open(list.run.edits[address.get("edit") - 1] ?? list.firstToShow());

  byId("whole").ariaPressed = address.has("whole");
  byId("number").addEventListener("change", goTo);
  byId("number").addEventListener("keydown", ({ key }) => key === "Enter" && byId("current").focus());
  addEventListener("focus", () => inTurn(refresh));
  setInterval(() => list.run.rows_missing && !document.hidden && inTurn(refresh), GROWTH_DELAY);
}
