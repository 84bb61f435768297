// What was typed or chosen and is not stored on the server: a draft, a save that failed, or one
// that met someone else's. It stays in this browser, for all its tabs, until it is saved or dropped.
// An edit's entry has the `changes`, and the stored decision that was `seen` when they were made.
import { isReloading } from "./address.js";
import { isSame } from "./decision.js";
import { shared } from "./storage.js";

const entries = new Map();
let prefix;

export const all = () => [...entries.values()].sort((one, other) => one.number - other.number);
export const of = (line) => entries.get(line.key);
export const hasDraft = (line) => "text" in (of(line)?.changes ?? {});
export const wanted = ({ seen, changes }) => ({ ...seen, ...changes });

// Whether the stored decision, `made`, has changed under the entry.
export const conflicts = (made) => entries.has(made.key) && !isSame(of(made).seen, made);

export function choices(line) {
  const { text, ...others } = of(line)?.changes ?? {};
  return others;
}

// A text that was `seen` is no draft. With no change left, the entry goes.
export function put({ key, number }, seen, changes) {
  const left = Object.entries(changes).filter(([name, value]) => name !== "text" || value !== seen.text);
  const entry = left.length ? { key, number, seen, changes: Object.fromEntries(left) } : null;
  if (entry) entries.set(key, entry);
  else entries.delete(key);
  shared.write(prefix + key, entry);
}

export const drop = (line) => put(line, {}, {});

// The server may hold just what was wanted, as when only its answer was lost.
export function settle(made) {
  if (of(made) && isSame(wanted(of(made)), made)) drop(made);
}

// `onChange` gets the key of an edit whose entry another tab has changed.
export function startUnsaved(run, onChange) {
  prefix = `unsaved ${run.key} `;
  const read = (name) => {
    const [key, entry] = [name.slice(prefix.length), shared.read(name)];
    if (entry) entries.set(key, entry);
    else entries.delete(key);
    return key;
  };
  for (const name of shared.names()) if (name.startsWith(prefix)) read(name);
  addEventListener("storage", ({ key }) => key?.startsWith(prefix) && onChange(read(key)));
  addEventListener("beforeunload", (event) => {
    const isKept = all().every((entry) => JSON.stringify(entry) === JSON.stringify(shared.read(prefix + entry.key)));
    if (entries.size && !(isReloading && isKept)) event.preventDefault();
  });
}
