// Drawing the open edit, the texts that could take its place, and the buttons for its label.
import { address } from "./address.js";
import { button, byId, element, markup } from "./common.js";
import { labelName } from "./decision.js";

const MOST_LABEL_KEYS = 9;
const OTHERS = {
  meaningful: "The search also found this meaningful edit",
  corrected: "An earlier correction",
  own: "The run's own edit, which the correction replaces",
};

let handlers, drawn;

// With many labels, the keys go to the model's two, and the others are in a menu.
export function keyedLabels({ labels, record }) {
  return labels.length <= MOST_LABEL_KEYS ? labels : [...new Set([record.original_label, record.contrast_label])];
}

export function draw(line, edit) {
  const hadFocus = byId("desk").contains(document.activeElement);
  const card = byId("current");
  card.innerHTML = edit.html; // The server's template has escaped every text in it.
  if (edit.text !== null) card.querySelector("h3").append(element("span", { className: "tag decided" }, "corrected"));
  card.ariaBusy = null;
  card.className = edit.decision ?? "";
  byId("position").textContent = `of ${edit.run.edits.toLocaleString("en")} · row ${line.row}`;
  for (const choice of ["accepted", "rejected"]) byId(choice).ariaPressed = edit.decision === choice;
  drawOthers(edit);
  drawLabels(edit);
  markSearched();
  drawn = edit;
  if (hadFocus && document.activeElement === document.body) card.focus();
}

function drawOthers({ key, others }) {
  const wasOpen = new Set(Array.from(byId("others").querySelectorAll("[open]"), ({ text }) => key === drawn.key && text));
  const folds = others.map(({ kind, text, html }) => {
    const open = kind === "meaningful" || wasOpen.has(text);
    return element("details", { open, text }, element("summary", {}, OTHERS[kind]), markup("div", html), button("Use this text", () => handlers.use(text)));
  });
  byId("others").replaceChildren(...folds);
}

function drawLabels(edit) {
  const keyed = keyedLabels(edit);
  const controls = keyed.map((label, i) => {
    const name = labelName(edit, label);
    const made = element("button", { type: "button", title: name, ariaPressed: edit.label === label }, element("span", {}, name), element("kbd", {}, i + 1));
    made.dataset.key = i + 1;
    return made;
  });
  if (keyed.length < edit.labels.length) controls.push(menu(edit, edit.labels.filter((label) => !keyed.includes(label))));
  byId("true-labels").replaceChildren(element("span", { className: "muted" }, "True label"), ...controls);
}

// A closed menu changes with each letter or arrow key. What those reach counts at Enter, or on leaving.
function menu(edit, labels) {
  const options = labels.map((label) => new Option(labelName(edit, label), label, false, label === edit.label));
  const select = element("select", { ariaLabel: "Another label" }, new Option("Another label", ""), ...options);
  let [given, isByKey] = [select.value, false];
  const give = () => select.value !== given && handlers.label((given = select.value) || null);
  select.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && select.value !== given) {
      event.preventDefault();
      give();
    } else if (event.key !== " " && event.key !== "Enter" && !event.altKey) isByKey = true;
  });
  for (const type of ["keyup", "pointerdown"]) select.addEventListener(type, () => (isByKey = false));
  select.addEventListener("change", () => isByKey || give());
  select.addEventListener("blur", give);
  return select;
}

// Unfolds and marks the words that the list was searched for.
export function markSearched() {
  const [words, ranges] = [address.get("search")?.trim().toLowerCase(), []];
  for (const each of byId("current").querySelectorAll(".matched")) each.classList.remove("matched");
  const texts = document.createTreeWalker(byId("current"), NodeFilter.SHOW_TEXT);
  while (words && texts.nextNode()) {
    const node = texts.currentNode;
    const start = node.data.toLowerCase().indexOf(words);
    if (start < 0 || !node.parentElement.closest(".diff, .context")) continue;
    node.parentElement.closest(".folded")?.classList.add("matched");
    ranges.push(new StaticRange({ startContainer: node, startOffset: start, endContainer: node, endOffset: start + words.length }));
  }
  CSS.highlights?.set("match", new Highlight(...ranges));
}

// The part of the edited text that is selected, as its start and its words. A removed word stands
// for what replaced it.
export function selectedWords() {
  const selection = getSelection();
  const range = selection.isCollapsed ? null : selection.getRangeAt(0).cloneRange();
  const first = range?.startContainer.parentElement;
  const diff = first?.closest(":is(#current, #judged) .diff");
  if (!diff) return null;
  const edited = (part) => {
    const copy = part.cloneContents();
    for (const removed of copy.querySelectorAll("del")) removed.remove();
    return copy.textContent;
  };
  if (!diff.contains(range.endContainer)) range.setEnd(diff, diff.childNodes.length);
  if (first.matches("del")) range.setStartBefore(first);
  const last = range.endContainer.parentElement;
  if (last.matches("del")) range.setEndAfter(last.nextSibling?.nodeName === "INS" ? last.nextSibling : last);
  const words = edited(range);
  range.collapse(true);
  range.setStart(diff, 0);
  return { start: edited(range).length, words };
}

// `use` gets a text, and `label` a label or null.
export const startCard = (given) => (handlers = given);
