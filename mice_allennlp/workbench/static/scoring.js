// Having saved corrections scored and judged, so that the card, the list and the filters tell of
// the text that will be exported. The server forgets those scores when it stops.
import { call, load } from "./api.js";

const tried = new Set();
let isRunning = false;

// `lines` gives the edits, the most urgent first. `onScored` gets a line, and its edit or an error.
export async function scoreCorrections(lines, onScored) {
  if (isRunning) return;
  isRunning = true;
  const name = ({ number, text }) => `${number} ${text}`;
  const next = () => lines().find((line) => line.status === null && !tried.has(name(line)));
  for (let line = next(); line; line = next()) {
    tried.add(name(line));
    try {
      await call(`edits/${line.number}/correction`, { key: line.key, text: line.text });
      onScored(line, await load(line));
    } catch (error) {
      onScored(line, null, error);
      if (error.status !== 400 && error.status !== 500) break; // The others would fail too.
    }
  }
  tried.clear();
  isRunning = false;
}
