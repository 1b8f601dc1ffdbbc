// Shows the server's clock, and carries it forward between replies.

const TICK_MS = 200;

export class Clock {
  #element;
  #timer = 0;

  /** @param {HTMLElement} element */
  constructor(element) {
    this.#element = element;
  }

  /**
   * @param {number} elapsedMs
   * @param {boolean} isRunning
   */
  set(elapsedMs, isRunning) {
    clearInterval(this.#timer);
    this.#draw(elapsedMs);
    if (!isRunning) return;
    const startMs = performance.now() - elapsedMs;
    this.#timer = setInterval(() => this.#draw(performance.now() - startMs), TICK_MS);
  }

  /** @param {number} elapsedMs */
  #draw(elapsedMs) {
    const seconds = Math.floor(elapsedMs / 1000);
    const padded = String(seconds % 60).padStart(2, '0');
    this.#element.textContent = `${Math.floor(seconds / 60)}:${padded}`;
  }
}

/** @param {number} ms */
export function formatSeconds(ms) {
  return `${(ms / 1000).toFixed(2)} s`;
}
