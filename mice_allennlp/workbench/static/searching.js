// A search in progress: what it waits for, its best attempt so far, and a button that cancels it.
import { call } from "./api.js";
import { after, element, markup } from "./common.js";

const POLL_DELAY = 250;

export class Searching {
  #search = null;
  #hasFlip = false;

  constructor(box, onCancel = () => {}) {
    [this.box, this.status, this.attempt] = [box, box.querySelector("span"), box.querySelector(".attempt")];
    box.querySelector("button").addEventListener("click", () => {
      this.stop({ keepsFlip: true });
      onCancel();
    });
  }

  get isRunning() {
    return this.#search !== null;
  }

  // A flip is an answer, even if the search for a better one is cancelled or fails.
  stop({ keepsFlip = false } = {}) {
    this.#search?.abort();
    this.#search = null;
    this.#hasFlip &&= keepsFlip;
    this.box.hidden = !this.#hasFlip;
    this.status.parentElement.hidden = true;
  }

  async run(step, path, body, { showsAttempts = true } = {}) {
    this.stop();
    const search = (this.#search = new AbortController());
    const query = `search=${Math.random().toString(36).slice(2)}`;
    this.status.textContent = `${step}…`;
    this.attempt.replaceChildren();
    this.box.hidden = this.status.parentElement.hidden = false;
    this.#follow(step, query, showsAttempts, search.signal).catch(() => {}); // The search itself reports errors.
    let hasFailed = true;
    try {
      const answer = await call(`${path}?html&${query}`, body, search.signal);
      hasFailed = false;
      return answer;
    } finally {
      if (this.#search === search) this.stop({ keepsFlip: hasFailed });
    }
  }

  async #follow(step, query, showsAttempts, signal) {
    const started = Date.now();
    let last;
    for (;;) {
      await after(POLL_DELAY);
      const { waiting, loading, attempt, flips } = await call(`status?${query}`, null, signal);
      const isQueued = waiting && attempt === undefined;
      const doing = isQueued ? "Waiting for another search" : (loading ?? (showsAttempts && flips ? "Looking for a better edit" : step));
      this.status.textContent = `${doing}… ${Math.round((Date.now() - started) / 1000)} s`;
      if (!(showsAttempts && attempt && attempt !== last)) continue;
      const isFirst = !last;
      [last, this.#hasFlip] = [attempt, flips];
      const name = flips ? "The best flip so far" : "The closest attempt so far, which does not flip the label";
      this.attempt.replaceChildren(element("p", { className: "muted" }, name), markup("div", attempt));
      if (isFirst) this.box.scrollIntoView({ block: "nearest" });
    }
  }
}
