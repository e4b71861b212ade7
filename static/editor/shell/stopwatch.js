// Active time on an item: a long gap between two signs of life counts only up to a limit.

const LONGEST_GAP_SECONDS = 30;

export class Stopwatch {
  #seconds;
  #since = performance.now();

  constructor(seconds) {
    this.#seconds = seconds;
  }

  /** Notes a sign of life and returns the total. */
  tick() {
    const now = performance.now();
    this.#seconds += Math.min((now - this.#since) / 1000, LONGEST_GAP_SECONDS);
    this.#since = now;
    return Math.round(this.#seconds * 100) / 100;
  }

  /** Leaves out the time since the last tick. */
  resume() {
    this.#since = performance.now();
  }
}
