// The one rule for typing a name, in every editor. No DOM: name-field.js draws it.
//
// Every character belongs to the name being typed, and the best match shows at once. Space, Tab or a move takes it.
// Enter takes it and does not save. Nothing is taken by itself. A space that continues a name belongs to that name.

/** Rows for an editor's list of keys. */
export const TYPING_KEYS = [
  [["Space", "Enter"], "Take the name that is shown, as Tab or a move does. That Enter does not save"],
  [["PageDown", "PageUp"], "Show the next or previous name that matches"],
];

const MOVE = /(^|\+)(Arrow\w+|Home|End|Tab)$/;

export class NameTyping {
  text = "";
  /** Whether the text was filled in by `begin`, so that the next character replaces it. */
  prefilled = false;
  #host;
  #options;
  #picked = 0;
  #begun = false;

  /**
   * `noun()` is "tag" or "type", for messages. `take(name, text)` sets the label. These are optional:
   * `advance(name)` is what Space does after that, `matches(text)` lists what the text may mean with the best first,
   * and with `joinsWords` a space between words stands for an underscore. `holdsSpaces()` says that a space is part of the
   * text, whatever it is, `continues(text)` that a space may go on a name which the text does not begin, and `complaint()`
   * may give the message for text that matches nothing.
   */
  constructor(host, options) {
    this.#host = host;
    this.#options = { matches: (text) => host.labels.matches(this.#spelling(text.trimEnd())), advance() {}, ...options };
  }

  /** Whether a name is being typed. After `begin`, it is so before there is any text. */
  get active() {
    return this.#begun || this.text !== "";
  }

  get matches() {
    return this.#options.matches(this.text);
  }

  /** The name that would be taken now, if any. */
  get best() {
    const matches = this.text ? this.matches : [];
    return matches.at(this.#picked % matches.length);
  }

  get isNew() {
    return this.best !== undefined && !this.#host.labels.names.includes(this.best);
  }

  begin(text = "") {
    this.setText(text);
    this.#begun = true;
    this.prefilled = text !== "";
  }

  clear() {
    this.setText("");
    this.#begun = false;
  }

  setText(text) {
    this.text = text;
    this.prefilled = false;
    this.#picked = 0;
  }

  /** Whether a press would begin a name: any letter does, and another character if a known name begins with it. */
  isBegunBy({ texts }) {
    const beginsKnownName = (text) => this.#options.matches(text).some((name) => this.#host.labels.names.includes(name));
    return texts.some((text) => /\p{L}/u.test(text) || beginsKnownName(text));
  }

  /** Adds the first of a press's texts that leads to a name, or else the first. */
  type(texts) {
    const before = this.prefilled ? "" : this.text;
    const fitting = (start) => texts.find((text) => this.#options.matches(start + text).length);
    const lastWord = before.slice(before.lastIndexOf(" ") + 1);
    if (lastWord !== before && !texts.some((text) => this.#beginsName(before + text)) && fitting(lastWord)) {
      // The last space did not continue the name after all, so it ended it.
      this.setText(before.slice(0, -lastWord.length - 1));
      if (this.#takeAndAdvance()) return this.setText(lastWord + fitting(lastWord));
    }
    this.setText(before + (fitting(before) ?? texts[0]));
    this.#report();
  }

  /** Takes the best match, and stops typing. Returns false, and keeps the text, if it names nothing. */
  finish() {
    const { best, text } = this;
    if (text && best === undefined) {
      this.#report();
      return false;
    }
    if (text) this.choose(best);
    else this.clear();
    return true;
  }

  /** Before a click elsewhere: takes the best match, or drops text that names nothing. */
  leave() {
    if (!this.finish()) this.clear();
    this.#host.showMessage("");
  }

  /** Takes a name, whatever the text is. */
  choose(name) {
    this.#host.labels.add([name]);
    this.#options.take(name, this.text);
    this.clear();
  }

  /** Returns whether the press was used up. A move takes the name, and is then left to the editor. */
  handleKey({ name, texts }) {
    if (!this.active) return false;
    this.#host.showMessage("");
    let used = true;
    if (texts.length) this.type(texts);
    else if (name === "Space" || name === "Shift+Space") this.#space();
    else if (name === "Enter" || name === "Shift+Enter") used = this.#enter();
    else if (name === "Backspace" || name === "Shift+Backspace") this.#erase();
    else if (name === "Escape" || name === "Delete" || name === "Ctrl+z") this.clear();
    else if (name === "PageDown" || name === "PageUp") this.#picked += name === "PageDown" ? 1 : -1;
    else if (!MOVE.test(name) || this.finish()) used = false;
    this.#report();
    return used;
  }

  /** Takes the field's whole text, after a paste, an input method or a keyboard on the screen. */
  retype(text) {
    this.setText("");
    for (const character of text) {
      if (/\s/.test(character)) this.#space();
      else this.type([character]);
    }
  }

  #spelling(text) {
    return this.#options.joinsWords ? text.replaceAll(" ", "_") : text;
  }

  #beginsName(text) {
    const { labels } = this.#host;
    const mayBeNew = labels.open && (this.#options.joinsWords || this.#options.holdsSpaces?.()) && !/^ | {2}$/.test(text);
    return mayBeNew || this.#options.continues?.(text) || labels.startingWith(this.#spelling(text)).length > 0;
  }

  #space() {
    if (this.#picked === 0 && this.#beginsName(`${this.text} `)) this.setText(`${this.text} `);
    else this.#takeAndAdvance();
  }

  /** Returns whether Enter is used up. It is not after a space, which has then ended the name. */
  #enter() {
    const afterSpace = this.text.endsWith(" ");
    return !this.finish() || !afterSpace;
  }

  #takeAndAdvance() {
    const { best } = this;
    const finished = this.finish();
    if (best !== undefined) this.#options.advance(best);
    return finished;
  }

  #erase() {
    const shorter = this.prefilled ? "" : [...this.text].slice(0, -1).join("");
    if (!this.text) this.clear();
    else this.setText(shorter);
  }

  #report() {
    if (this.text && this.best === undefined) {
      const { complaint, noun } = this.#options;
      const adding = complaint || this.#host.labels.open ? "" : " A lead can add one in Settings.";
      this.#host.showMessage(complaint?.() || `No ${noun()} begins with “${this.text}”. Backspace or Esc takes it back.${adding}`);
    }
  }
}
