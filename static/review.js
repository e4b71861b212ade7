// The review queue's keys: a number for each difference, and a letter for each control.

const form = document.getElementById("case");
const differences = [...document.querySelectorAll(".difference")];
const words = [...document.querySelectorAll("#sentence > span")];
const opened = performance.now();
let leaving = false;

const chosenIn = (difference) => difference.querySelector(":checked");
const firstOpen = () => differences.find((difference) => !chosenIn(difference));
const wordsOf = ({ dataset }) => words.slice(Number(dataset.start), Number(dataset.end));

function show() {
  const current = firstOpen();
  for (const node of [...differences, ...words]) node.classList.remove("current");
  if (!current) return;
  for (const node of [current, ...wordsOf(current)]) node.classList.add("current");
  current.scrollIntoView({ block: "nearest" });
}

function save() {
  const fields = [
    ["action", "choose"],
    ["seconds", (performance.now() - opened) / 1000],
    ...differences.map((difference) => ["choices", chosenIn(difference).value]),
  ];
  for (const [name, value] of fields) {
    form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
  }
  form.requestSubmit();
}

function takeBack() {
  const last = differences.findLast(chosenIn);
  if (last) chosenIn(last).checked = false;
  show();
}

/** The letter of a key on a layout that is not a Latin one, and the digit of one that needs Shift. */
function keyOf({ key, code }) {
  const [, letter, digit] = /^(?:Key(.)|Digit(.))$/.exec(code) ?? [];
  return digit ?? (letter && key > "~" ? letter : key).toLowerCase();
}

document.addEventListener("keydown", (event) => {
  if (leaving || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = keyOf(event);
  const control = /^[1-9]$/.test(key)
    ? firstOpen()?.querySelectorAll("input")[key - 1]
    : document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (key === "backspace") takeBack();
  else if (control) control.click();
  else return;
  event.preventDefault();
});

form?.addEventListener("change", () => (firstOpen() ? show() : leaving || save()));
form?.addEventListener("submit", () => (leaving = true));
// A page that the Back button restores is out of date.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

for (const word of differences.flatMap(wordsOf)) word.classList.add("differs");
show();
