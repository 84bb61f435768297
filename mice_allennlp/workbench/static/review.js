// Deciding on a run's edits. An action belongs to the edit that was open when the user acted, and
// the server stores it only if that edit, and its decision, are still the ones that were shown.
import { address, after, byId, call, clearError, element, remember, reporting } from "./common.js";
import * as correction from "./correction.js";
import { startExport } from "./export.js";
import * as list from "./list.js";
import { tryRow } from "./trying.js";

// A decided edit stays this long, so that the decision shows and a label can still follow it.
const PAUSE = 400;
const GROWTH_DELAY = 5000;
const MOST_LABEL_KEYS = 9;

// One stay on an edit: its `line` in the list and, once that is loaded, the whole `edit`.
let visit;
let pending = Promise.resolve();
const acts = [];

// Keys may come faster than the server answers, so each action waits for the one before it.
const inTurn = (action) => (pending = pending.then(() => reporting(action)));
const load = ({ number, key }) => call(`edits/${number}?key=${key}`);
const madeOf = ({ decision, label, text }) => ({ decision, label, text });
const nameOf = (edit, label) => edit.options?.[label] ?? label;
const say = (text) => (byId("said").textContent = text);

function described(edit) {
  const parts = [edit.text !== null && "corrected", edit.decision, edit.label !== null && `labelled “${nameOf(edit, edit.label)}”`];
  return new Intl.ListFormat("en-GB").format(parts.filter(Boolean)) || "undecided";
}

// With many labels, the keys go to the model's two, and the others are in a menu.
function keyedLabels({ labels, record }) {
  return labels.length <= MOST_LABEL_KEYS ? labels : [...new Set([record.original_label, record.contrast_label])];
}

function draw() {
  const { line, edit } = visit;
  const hadFocus = byId("desk").contains(document.activeElement);
  byId("current").innerHTML = edit.html; // The server's template has escaped every text in it.
  byId("current").ariaBusy = null;
  byId("current").className = edit.decision ?? "";
  byId("position").textContent = `of ${edit.run.edits.toLocaleString("en")} · row ${line.row}`;
  for (const choice of ["accepted", "rejected"]) byId(choice).ariaPressed = edit.decision === choice;
  const keyed = keyedLabels(edit);
  const controls = keyed.map((label, i) => {
    const name = nameOf(edit, label);
    const button = element("button", { type: "button", title: name, ariaPressed: edit.label === label }, element("span", {}, name), element("kbd", {}, i + 1));
    button.dataset.key = i + 1;
    return button;
  });
  if (keyed.length < edit.labels.length) {
    const others = edit.labels.filter((label) => !keyed.includes(label));
    const options = others.map((label) => new Option(nameOf(edit, label), label, false, label === edit.label));
    controls.push(element("select", { ariaLabel: "Another label" }, new Option("Another label", ""), ...options));
  }
  byId("true-labels").replaceChildren(element("span", { className: "muted" }, "True label"), ...controls);
  if (hadFocus && document.activeElement === document.body) byId("current").focus();
}

function open(line, edit) {
  if (line && line === visit?.line && visit.edit && !edit) return list.mark(line);
  keepDraft();
  const at = (visit = line && { line });
  correction.attach(at);
  list.mark(line);
  byId("desk").classList.toggle("empty", !line);
  byId("nothing").hidden = Boolean(line);
  byId("nothing").firstChild.textContent = list.run.edits.length ? "No edit passes these filters." : "This run has no edit to review.";
  byId("clear-filters").hidden = !list.run.edits.length;
  if (!line) return remember({ edit: null });
  byId("number").value = line.number + 1;
  byId("current").ariaBusy = true;
  const arrive = (loaded) => {
    at.edit = loaded;
    list.update(loaded);
    if (visit !== at) return;
    draw();
    byId("sheet").scrollTop = 0;
    correction.attach(at);
  };
  if (edit) arrive(edit);
  else inTurn(async () => visit === at && arrive(await load(line)));
  remember({ edit: line.number + 1 });
}

async function store(at, changes) {
  const { number, key } = at.line;
  const seen = madeOf(at.edit);
  const isNew = Object.keys(changes).some((name) => changes[name] !== seen[name]);
  try {
    at.edit = await call(`edits/${number}`, { ...changes, key, seen });
  } catch (error) {
    if (error.status === 409) {
      at.edit = await load(at.line).catch(() => Promise.reject(error));
      say(`Edit ${number + 1} is ${described(at.edit)}.`);
    }
    throw error;
  } finally {
    list.update(at.edit);
    if (visit === at) draw();
  }
  if ("text" in changes) correction.wasStored(at);
  return isNew && seen;
}

// All that is done in one stay on an edit is one act, and is undone as one.
async function save(at, changes) {
  const before = await store(at, changes);
  if (before && acts.at(-1)?.at !== at) acts.push({ at, before });
  byId("undo").disabled = !acts.length;
  say(`Edit ${at.line.number + 1} is ${described(at.edit)}.`);
}

function keepDraft(options = { chosen: false }) {
  const [at, changes] = [visit, correction.changes(options)];
  if ("text" in changes) inTurn(() => save(at, changes));
}

// `choose` gets the edit, and returns a decision or a label. With both in, the next edit comes.
function decide(choose) {
  const at = visit;
  const [typed, inBox] = [false, true].map((chosen) => correction.changes({ chosen }));
  inTurn(async () => {
    if (!at.edit) return say(`Edit ${at.line.number + 1} had not been shown, so nothing was decided.`);
    const choice = choose(at.edit);
    if (!choice) return;
    const isRepeated = choice.decision === at.edit.decision;
    await save(at, { ...choice, ...(choice.decision === "rejected" ? typed : inBox) });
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
    if (isWanted()) open(next, edit);
  });
}

function undo() {
  inTurn(async () => {
    if (!acts.length) return;
    const { at, before } = acts.pop();
    try {
      await store(at, before);
    } catch (error) {
      if (error.status !== 409) acts.push({ at, before });
      throw error;
    } finally {
      byId("undo").disabled = !acts.length;
    }
    open(at.line, at.edit);
    say(`Undone. Edit ${at.line.number + 1} is ${described(at.edit)} again.`);
  });
}

function move(step) {
  const next = list.neighbour(visit.line, step);
  if (next) open(next);
  else say(`This is the ${step > 0 ? "last" : "first"} edit in the list.`);
}

// For an action that needs the edit to be loaded, and that keeps it open.
const here = (action) => () => {
  const at = visit;
  inTurn(() => {
    at.leaving = null;
    return visit === at && at.edit && action(at);
  });
};

function another(at) {
  if (correction.isLooking()) return;
  reporting(async () => (await correction.offerAnother()) || say(`No other edit that reads well was found for edit ${at.line.number + 1}.`));
}

const ACTIONS = {
  j: () => move(1),
  k: () => move(-1),
  a: () => decide(() => ({ decision: "accepted" })),
  r: () => decide(() => ({ decision: "rejected" })),
  u: undo,
  c() {
    visit.leaving = null;
    // At once, so that the next letters go into the box.
    if (visit.edit) return correction.open();
    document.activeElement.blur();
    here(correction.open)();
  },
  n() {
    keepDraft();
    here(another)();
  },
  w() {
    remember({ whole: !address.has("whole") });
    byId("whole").ariaPressed = address.has("whole");
  },
  t: here(({ edit }) => tryRow(edit.row)),
  x: here((at) => {
    correction.discard();
    return save(at, { decision: null, label: null, text: null });
  }),
};
const ALIASES = { arrowright: "j", arrowleft: "k" };

function actionFor(key) {
  const labelled = (edit) => key - 1 in keyedLabels(edit) && { label: keyedLabels(edit)[key - 1] };
  return /^[1-9]$/.test(key) ? () => decide(labelled) : ACTIONS[key];
}

function act(action) {
  clearError();
  if (visit) action();
}

function onKey(event) {
  const { target, ctrlKey, metaKey, altKey, repeat } = event;
  const name = event.key.toLowerCase();
  if (name === "escape" && byId("desk").contains(target)) return correction.discard();
  if (name === "enter" && repeat && target.matches("button")) return event.preventDefault();
  const key = ctrlKey || metaKey ? name === "z" && !event.shiftKey && "u" : (ALIASES[name] ?? name);
  const isInView = byId("current").offsetParent !== null;
  if (altKey || !isInView || target.matches("input, select, textarea") || !actionFor(key)) return;
  event.preventDefault();
  if (!repeat || key === "j" || key === "k") act(actionFor(key));
}

function goTo() {
  const line = list.run.edits[byId("number").value - 1];
  if (line) return act(() => open(line));
  say(`Give a number from 1 to ${list.run.edits.length}.`);
  byId("number").value = visit.line.number + 1;
}

async function refresh() {
  await list.refresh();
  if (!visit) open(list.firstToShow());
}

export async function startReview() {
  list.startList((line) => {
    clearError();
    open(line);
  });
  await list.refresh();
  correction.startCorrecting(() => keepDraft({ chosen: true }));
  startExport(() => {
    keepDraft();
    return inTurn(list.refresh);
  });
  open(list.run.edits[address.get("edit") - 1] ?? list.firstToShow());

  byId("whole").ariaPressed = address.has("whole");
  let clickedOn;
  byId("desk").addEventListener("click", ({ target, detail }) => {
    const key = target.closest("[data-key]")?.dataset.key;
    if (!key) return;
    // The second half of a double click must not land on the next edit.
    if (detail > 1 && clickedOn !== visit && !"jku".includes(key)) return;
    clickedOn = visit;
    if (detail) byId("current").focus({ preventScroll: true });
    act(actionFor(key));
  });
  byId("true-labels").addEventListener("change", ({ target: { value } }) => act(() => decide(() => ({ label: value || null }))));
  byId("review").addEventListener("keydown", onKey);
  byId("number").addEventListener("change", goTo);
  byId("number").addEventListener("keydown", ({ key }) => key === "Enter" && byId("current").focus());
  addEventListener("focus", () => inTurn(refresh));
  setInterval(() => list.run.rows_missing && !document.hidden && inTurn(refresh), GROWTH_DELAY);
}
