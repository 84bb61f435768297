// Asking for an edit of the same row that differs from every one shown so far.
import { byId } from "./common.js";
import { Searching } from "./searching.js";

export const looking = new Searching(byId("looking"), () => byId("current").focus());
// What has been offered, by the edit's key.
const offered = new Map();

// Returns the text, or null if there is none.
export async function findAnother({ line: { number, key }, edit }) {
  const before = offered.get(key) ?? [];
  const shown = [edit.text, ...edit.others.map(({ text }) => text), ...before].filter(Boolean);
  // Its attempts are not shown, since they may be the very edits that the user has seen.
  const { text } = await looking.run("Looking for another edit", `edits/${number}/another`, { key, shown }, { showsAttempts: false });
  if (text !== null) offered.set(key, [...before, text]);
  return text;
}
