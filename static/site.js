// The little behaviour that every page shares.

function switchTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = localStorage.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
}

async function copy(button) {
  const field = document.getElementById(button.dataset.copy);
  field.select();
  // Browsers give no clipboard to plain HTTP on another host; the text is then left selected.
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(field.value);
  button.textContent = "Copied";
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.matches("[data-switch-theme]")) switchTheme();
  if (button?.dataset.copy) copy(button);
  if (button?.dataset.fill) document.getElementById(button.dataset.fill).value = button.value;
});

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});
