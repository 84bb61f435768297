// A search in progress: its time, its latest attempt, and a button that cancels it.
import { after, call } from "./common.js";

const POLL_DELAY = 250;

export class Searching {
  #search = null;

  constructor(box, onCancel = () => {}) {
    [this.box, this.status, this.attempt] = [box, box.querySelector("span"), box.querySelector(".attempt")];
    box.querySelector("button").addEventListener("click", () => {
      this.stop();
      onCancel();
    });
  }

  get isRunning() {
    return this.#search !== null;
  }

  stop() {
    this.#search?.abort();
    this.#search = null;
    this.box.hidden = true;
  }

  async run(step, path, body, { showsAttempts = true } = {}) {
    this.stop();
    const search = (this.#search = new AbortController());
    const query = `search=${Math.random().toString(36).slice(2)}`;
    this.status.textContent = `${step}…`;
    this.attempt.replaceChildren();
    this.box.hidden = false;
    this.#follow(step, query, showsAttempts, search.signal).catch(() => {}); // The search itself reports errors.
    try {
      return await call(`${path}?html&${query}`, body, search.signal);
    } finally {
      if (this.#search === search) this.stop();
    }
  }

  async #follow(step, query, showsAttempts, signal) {
    const started = Date.now();
    let last;
    for (;;) {
      await after(POLL_DELAY);
      const status = await call(`status?${query}`, null, signal);
      const isQueued = status.waiting && !("attempt" in status);
      this.status.textContent = `${isQueued ? "Waiting for another search" : step}… ${Math.round((Date.now() - started) / 1000)} s`;
      // The server's template has escaped every text in it.
      if (showsAttempts && status.attempt && status.attempt !== last) this.attempt.innerHTML = last = status.attempt;
    }
  }
}
