// Has the server check bracket text while it is typed. Only the answer for the latest text counts. No DOM.

const PAUSE_MS = 150;

export class TextCheck {
  /** The server's `{ tree, outer }` or `{ error }` for the latest text, or null while there is none. */
  result = null;
  #read;
  #answered;
  #latest = {};

  /** `read(text)` asks the server. Calls `answered(problem)` after an answer, with the problem if none came. */
  constructor(read, answered) {
    this.#read = read;
    this.#answered = answered;
  }

  /** Checks the text once typing pauses, unless its result is given. */
  setText(text, result = null) {
    clearTimeout(this.#latest.timer);
    this.result = result;
    this.#latest = { text, timer: !result && setTimeout(() => this.checkNow(), PAUSE_MS) };
  }

  /** Resolves to whether the result for the text has come. After a failure, the next call asks again. */
  async checkNow() {
    const latest = this.#latest;
    clearTimeout(latest.timer);
    const { result, problem } = await (latest.asked ??= this.#read(latest.text).then((result) => ({ result }), (problem) => ({ problem })));
    if (latest !== this.#latest) return false;
    if (problem) latest.asked = null;
    else this.result = result;
    this.#answered(problem);
    return !problem;
  }
}
