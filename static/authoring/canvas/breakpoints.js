// Breakpoints belong to the person and not to the pipeline, so this browser keeps them.

import { boxes, design, part } from "./parts.js";

const storageKey = () => `breakpoints ${part("editor").dataset.person} ${location.pathname}`;

let key = storageKey();
const names = new Set(JSON.parse(localStorage.getItem(key)));

function show() {
  for (const button of design.querySelectorAll(".breakpoint")) {
    button.ariaPressed = names.has(button.closest(".box").dataset.name);
  }
  const field = (value) => Object.assign(document.createElement("input"), { type: "hidden", name: "breakpoint", value });
  part("breakpoints").replaceChildren(...[...names].map(field));
  // Saving a new pipeline, or renaming one, changes the address.
  localStorage.removeItem(key);
  key = storageKey();
  if (names.size) localStorage.setItem(key, JSON.stringify([...names]));
}

function changed() {
  show();
  design.dispatchEvent(new Event("canvas:breakpoints"));
}

design.addEventListener("click", ({ target }) => {
  const name = target.closest(".breakpoint")?.closest(".box").dataset.name;
  if (name === undefined) return;
  if (!names.delete(name)) names.add(name);
  changed();
});

const drawing = () => ({ list: part("canvas").dataset.list, shown: boxes().map((box) => box.dataset.name) });
let before = part("canvas") ? drawing() : {};

/** A breakpoint follows its activity's new name. */
design.addEventListener("desk:drawn", () => {
  const now = drawing();
  const gone = now.list === before.list ? before.shown.filter((name) => !now.shown.includes(name)) : [];
  const isRenamed = gone.length === 1 && now.shown.length === before.shown.length;
  if (isRenamed && names.delete(gone[0])) names.add(now.shown[before.shown.indexOf(gone[0])]);
  before = now;
  show();
});

show();
