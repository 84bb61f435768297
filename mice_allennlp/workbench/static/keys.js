// The review's keys. A word can begin with letters that are keys, as "rare" does, so a key is held
// for a moment before it acts. If a character that is no key follows, it was typing, and none acts.
import { after, byId } from "./common.js";

const HOLD = 250;
// After a click in the text, typing is likelier.
const HOLD_IN_TEXT = 600;
// Typing is over after this long without a character.
const LULL = 1000;
// More different letters in one breath are a word, such as "raw".
const MOST_LETTERS = 2;
// These change nothing, so they act at once unless others are held.
const HARMLESS = ["j", "k", "c"];
const ARROWS = { ArrowRight: "j", ArrowLeft: "k" };

const held = [];
let timer, handlers;
let [hold, typedAt] = [HOLD, -Infinity];

// The next edit must not come between a key and its action.
export async function released() {
  while (held.length) await after(HOLD / 5);
}

function taken() {
  clearTimeout(timer);
  for (const each of document.querySelectorAll(".held")) each.classList.remove("held");
  return held.splice(0);
}

function release() {
  for (const key of taken()) {
    hold = HOLD;
    handlers.press(key);
  }
}

function onKey(event) {
  const { target, key, ctrlKey, metaKey, altKey, repeat, timeStamp } = event;
  const name = key.toLowerCase();
  if (key === "Escape" && byId("desk").contains(target)) return handlers.escape();
  if (key === "Enter" && repeat && target.matches("button")) return event.preventDefault();
  if (altKey || byId("current").offsetParent === null || target.matches("input, select, textarea")) return;
  const isUndo = (ctrlKey || metaKey) && name === "z" && !event.shiftKey;
  if (isUndo || (ARROWS[key] && !(ctrlKey || metaKey || event.shiftKey))) {
    event.preventDefault();
    release();
    return (isUndo && repeat) || handlers.press(ARROWS[key] ?? "u");
  }
  const isTyping = timeStamp - typedAt < LULL;
  const isCharacter = key === " " ? isTyping || held.length > 0 : [...key].length === 1 || ["Backspace", "Delete", "Dead"].includes(key);
  if (ctrlKey || metaKey || !isCharacter || handlers.typeOver()) return;
  event.preventDefault();
  const letters = new Set([...held, name].filter(isNaN));
  if (isTyping || !handlers.has(name) || letters.size > MOST_LETTERS) {
    taken();
    typedAt = timeStamp;
    return handlers.typing();
  }
  if (repeat && name !== "j" && name !== "k") return;
  if (HARMLESS.includes(name) && !held.length) return handlers.press(name);
  held.push(name);
  byId("desk").querySelector(`[data-key="${name}"]`)?.classList.add("held");
  clearTimeout(timer);
  timer = setTimeout(release, hold);
}

// `has` and `press` get a key. `typeOver` says whether it has moved the focus to where the
// character belongs, and `typing` is told of characters that were dropped.
export function startKeys(given) {
  handlers = given;
  byId("review").addEventListener("keydown", onKey);
  const onPointer = ({ target }) => {
    release();
    [hold, typedAt] = [target.closest(".diff") ? HOLD_IN_TEXT : HOLD, -Infinity];
  };
  for (const type of ["pointerdown", "click"]) document.addEventListener(type, onPointer, true);
  byId("review").addEventListener("focusout", release);
  addEventListener("beforeunload", (event) => {
    if (held.length) event.preventDefault();
    release();
  });

  let clickedOn;
  byId("desk").addEventListener("click", ({ target, detail }) => {
    const key = target.closest("[data-key]")?.dataset.key;
    // A double click is one click, but for the buttons that are meant to be clicked again and again.
    if (!key || (detail > 1 && !("jku".includes(key) && key === clickedOn))) return;
    clickedOn = key;
    if (detail) byId("current").focus({ preventScroll: true });
    handlers.press(key);
  });
}
