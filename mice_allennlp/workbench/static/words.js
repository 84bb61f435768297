// The text's words: how much each matters, and which are locked or aimed at.
import { byId, element } from "./common.js";

const NEXT_MARK = { "": "locked", locked: "aimed", aimed: "" };

// Each has a `start` and an `end` in the text, in UTF-16 units as a text box counts, and a `state`.
export let marks = [];

export function setMarks(given = []) {
  marks = given;
  for (const button of byId("words").children) show(button, "");
  byId("clear-marks").hidden = true;
}

// After typing, each mark stays on its own word. Those in what was replaced go. A text can repeat
// itself, so only the selection before and the caret after tell which part was replaced.
export function moveMarks(old, text, selectionStart, caret) {
  let [head, tail] = [0, 0];
  while (tail < Math.min(old.length, text.length - caret) && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  while (head < Math.min(selectionStart, old.length - tail, text.length - tail) && old[head] === text[head]) head++;
  const shift = text.length - old.length;
  marks = marks.flatMap((mark) => {
    if (mark.end <= head) return [mark];
    return mark.start >= old.length - tail ? [{ ...mark, start: mark.start + shift, end: mark.end + shift }] : [];
  });
}

// The server counts code points.
export function marked(state, text) {
  const points = (units) => Array.from(text.slice(0, units)).length;
  return { spans: marks.filter((mark) => mark.state === state).map(({ start, end }) => [points(start), points(end)]) };
}

function show(button, state) {
  button.className = state;
  button.ariaLabel = state ? `${button.textContent}, ${state}` : null;
}

export function showWords(text, words, hasMore) {
  const units = [0];
  for (const letter of text) units.push(units.at(-1) + letter.length);
  const spans = words.map(({ start, end, importance }) => ({ start: units[start], end: units[end], importance }));
  marks = marks.filter((mark) => spans.some(({ start, end }) => start === mark.start && end === mark.end));
  const pieces = spans.flatMap(({ start, end, importance }, i) => {
    const button = element("button", { type: "button", tabIndex: i ? -1 : 0 }, text.slice(start, end));
    button.style.setProperty("--importance", importance);
    show(button, marks.find((mark) => mark.start === start)?.state ?? "");
    button.addEventListener("click", () => {
      const state = NEXT_MARK[button.className];
      marks = [...marks.filter((mark) => mark.start !== start), ...(state ? [{ start, end, state }] : [])];
      show(button, state);
      byId("clear-marks").hidden = !marks.length;
    });
    return [i ? text.slice(spans[i - 1].end, start) : "", button];
  });
  byId("words").replaceChildren(...pieces, hasMore ? ` … (the first ${words.length.toLocaleString("en")} words)` : "");
  byId("aiming").hidden = !words.length;
  byId("clear-marks").hidden = !marks.length;
}

byId("clear-marks").addEventListener("click", () => {
  setMarks();
  byId("words").firstElementChild.focus({ preventScroll: true });
});
// The words are one stop for the Tab key, and the arrows move among them.
byId("words").addEventListener("keydown", ({ key, target }) => {
  ({ ArrowRight: target.nextElementSibling, ArrowLeft: target.previousElementSibling })[key]?.focus();
});
