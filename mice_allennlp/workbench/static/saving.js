// Storing decisions and taking them back. `at` is one visit to an edit: its `line` in the list and,
// once that is loaded, the whole `edit`. The server stores a change only if that edit, and its
// decision, are still the ones that were shown. Whatever it does not store is kept as unsaved.
import { call, load } from "./api.js";
import { isSame, madeOf } from "./decision.js";
import * as unsaved from "./unsaved.js";

// Each has its `line`, and either the decision `before` it or the unsaved `entry` that it dropped.
const acts = [];
export const canUndo = () => acts.length > 0;

// Returns what was replaced, or null if someone else's choice is in the way. The edit's unsaved
// choices go along. Its draft does not, since that may be out of sight.
async function store(at, given) {
  const { line } = at;
  const seen = unsaved.of(line)?.seen ?? at.listed ?? madeOf(at.edit);
  const changes = { ...unsaved.choices(line), ...given };
  const draft = () => (unsaved.hasDraft(line) ? { text: unsaved.of(line).changes.text } : {});
  at.listed = null;
  try {
    at.edit = await call(`edits/${line.number}`, { ...changes, key: line.key, seen });
    unsaved.put(line, madeOf(at.edit), draft());
    return seen;
  } catch (error) {
    unsaved.put(line, seen, { ...changes, ...draft() });
    if (error.status !== 409) throw error;
    at.edit = await load(line).catch(() => Promise.reject(error));
    unsaved.settle(at.edit);
    return unsaved.of(line) ? null : madeOf(at.edit);
  }
}

// Returns whether it is stored. All that is done on one visit is one act, and is undone as one.
export async function save(at, changes) {
  const before = await store(at, changes);
  if (before && !isSame(before, at.edit) && acts.at(-1)?.at !== at) acts.push({ line: at.line, at, before });
  return Boolean(before);
}

// Stores the unsaved entry, whole, in place of the decision that is `shown`.
export function overrule(at, shown) {
  const mine = unsaved.wanted(unsaved.of(at.line));
  unsaved.put(at.line, shown, mine);
  return save(at, mine);
}

// Drops the edit's unsaved entry, but for the changes to `keep`.
export function drop(line, keep = {}) {
  const entry = unsaved.of(line);
  if (!entry) return;
  acts.push({ line, entry });
  unsaved.put(line, entry.seen, keep);
}

// Returns the visit on which it was done, and whether it is undone.
export async function undo() {
  const { line, at, before, entry } = acts.pop();
  if (!entry) return [at, Boolean(await store(at, before))];
  if (unsaved.hasDraft(line)) drop(line); // Undoing again brings that newer draft back.
  unsaved.put(line, entry.seen, entry.changes);
  return [{ line }, true];
}
