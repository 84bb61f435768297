// Saying what is not saved, and showing both sides of a conflict.
import { button, byId, element, sentence } from "./common.js";
import { described, madeOf } from "./decision.js";
import { run } from "./list.js";
import * as unsaved from "./unsaved.js";

const correctionOf = ({ text }) => (text ? [element("p", { className: "corrected", dir: "auto" }, text)] : []);

// `isInView` tells the entry that the open edit shows already. An edit that the run no longer has
// keeps its draft here, to be copied.
export function drawUnsaved(isInView, { open, save, drop }) {
  const items = unsaved.all().filter((entry) => !isInView(entry)).map((entry) => {
    const line = run.edits.find(({ key }) => key === entry.key);
    const name = line ? `Edit ${line.number + 1}` : "An edit that the run no longer has";
    const buttons = [
      line && button("Open", () => open(line)),
      line && !unsaved.conflicts(line) && button("Save", () => save(line)),
      button("Discard", () => drop(line ?? entry)),
    ];
    const why = line && unsaved.conflicts(line) ? " It was changed elsewhere meanwhile." : "";
    const words = element("span", {}, element("b", {}, "Not saved: "), `${name}, ${described(unsaved.wanted(entry), line)}.${why}`);
    return element("li", {}, element("div", { className: "row" }, words, ...buttons.filter(Boolean)), ...correctionOf(entry.changes));
  });
  replace(byId("unsaved"), items);
}

// No key answers a conflict, and nothing but an answer ends it.
export function drawConflict(edit, { drop, overrule }) {
  if (!(edit && unsaved.conflicts(edit))) return replace(byId("conflict"), []);
  const side = (name, made, choice) => element("div", {}, element("p", {}, element("b", {}, name), sentence(described(made, edit))), ...correctionOf(made), choice);
  const isNew = byId("conflict").hidden;
  replace(byId("conflict"), [
    element("p", {}, "This edit was changed in another tab, or by someone else. Which choice counts?"),
    side("Stored: ", madeOf(edit), button("Keep the stored one", drop)),
    side("Yours: ", unsaved.wanted(unsaved.of(edit)), button("Replace it with mine", overrule)),
  ]);
  if (isNew) byId("conflict").scrollIntoView({ block: "nearest" });
}

// Only if they differ, so that a selection, the focus and a click in progress stay.
function replace(box, children) {
  box.hidden = !children.length;
  if (box.innerHTML !== children.map((child) => child.outerHTML).join("")) box.replaceChildren(...children);
}
