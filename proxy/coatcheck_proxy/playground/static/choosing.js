// Choosing a value or a token, by pointer or by focus, shows every place where either stands.

import { byId, element } from "./recording.js";

const columns = byId("columns");
let chosen; // The number of a value.

function highlight(value) {
  const marks = [...columns.querySelectorAll("mark")];
  for (const mark of marks) mark.classList.toggle("twin", mark.dataset.value === value);
  return marks.filter((mark) => mark.dataset.value === value);
}

/** Without a value, it ends the choice. On a phone the other places are out of sight, so a bar lists them. */
export function choose(value) {
  chosen = value;
  const spellings = new Map(highlight(value).map((mark) => [mark.textContent, mark.className]));
  const copy = ([text, className]) => element("span", className.replace(" twin", ""), text);
  byId("spellings").replaceChildren(...[...spellings].flatMap((spelling) => [copy(spelling), " "]));
  byId("chosen").hidden = value === undefined;
}

for (const type of ["focusin", "click"]) {
  columns.addEventListener(type, ({ target }) => target.matches("mark") && choose(target.dataset.value));
}
columns.addEventListener("pointerover", ({ target }) => highlight(target.dataset.value ?? chosen));
columns.addEventListener("pointerleave", () => highlight(chosen));
byId("clear").addEventListener("click", () => choose());
addEventListener("keydown", ({ key }) => key === "Escape" && choose());
