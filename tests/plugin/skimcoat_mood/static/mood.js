// The mood editor. Its value is "glad", "sad", or null before an answer.

const ANSWERS = { g: "glad", s: "sad" };

export const keys = Object.entries(ANSWERS).map(([key, mood]) => [[key], `It is ${mood}; save and go on`]);

export const initialValue = () => null;

export class Editor {
  constructor(host) {
    this.host = host;
    this.element = Object.assign(document.createElement("p"), { tabIndex: 0, textContent: host.item.tokens.join(" ") });
    this.controls = document.createElement("p");
  }

  focus() {
    this.element.focus();
  }

  show() {
    this.controls.textContent = this.host.value ?? "Press g for glad or s for sad.";
  }

  handleKey({ texts }) {
    const mood = ANSWERS[texts.find((text) => text in ANSWERS)];
    if (mood) {
      this.host.change(mood);
      this.host.save();
    }
    return Boolean(mood);
  }

  labelToSave() {
    return this.host.value ?? undefined;
  }
}
