// Searching the palette, and adding from it by click, key or drag.

import { send } from "../desk.js";
import { focusOn } from "./choosing.js";
import { chosenBoxes, design, isActivity, part } from "./parts.js";

const DRAGGED = "application/x-headrace-activity";

const entries = () => [...design.querySelectorAll("[data-adds-activity]")];
const offered = () => entries().filter((entry) => !entry.hidden);
const isShown = () => part("palette").checkVisibility();

export function togglePalette() {
  design.dataset.palette = isShown() ? "hidden" : "shown";
}

export function searchPalette() {
  if (!isShown()) togglePalette();
  part("palette-search").select();
}

/** Names come first. Only if none has the words do the descriptions count. */
function filter(text) {
  const words = text.toLowerCase().split(/\s+/);
  const has = (texts) => words.every((word) => texts.toLowerCase().includes(word));
  const named = entries().filter((entry) => has(entry.textContent));
  const found = named.length ? named : entries().filter((entry) => has(entry.dataset.words));
  for (const entry of entries()) entry.hidden = !found.includes(entry);
}

async function add(operation, { after, inside } = {}) {
  const steps = [{ ...JSON.parse(operation), after: after?.dataset.name }];
  if (inside) steps.unshift(JSON.parse(inside.dataset.op));
  part("palette-search").value = "";
  filter("");
  part("stage").focus();
  await send({ op: "all", steps });
  if (document.activeElement === part("stage")) focusOn(chosenBoxes()[0]);
}

const addEntry = (entry, { shiftKey }) => add(entry.dataset.addsActivity, { after: shiftKey ? chosenBoxes()[0] : null });

design.addEventListener("input", ({ target }) => {
  if (target.id === "palette-search") filter(target.value);
});

design.addEventListener("click", (event) => {
  const entry = event.target.closest("[data-adds-activity]");
  if (entry) addEntry(entry, event);
});

design.addEventListener("keydown", (event) => {
  if (!event.target.closest("#palette")) return;
  const at = offered().indexOf(event.target);
  if (event.key === "ArrowDown") offered()[at + 1]?.focus();
  else if (event.key === "ArrowUp") (offered()[at - 1] ?? part("palette-search")).focus();
  else if (event.key === "Enter" && offered().length) addEntry(offered()[Math.max(at, 0)], event);
  else if (event.key === "Escape") focusOn(chosenBoxes()[0]);
  else return;
  event.preventDefault();
});

design.addEventListener("dragstart", ({ target, dataTransfer }) => {
  if (target.dataset?.addsActivity) dataTransfer.setData(DRAGGED, target.dataset.addsActivity);
});

function markDropTarget(element) {
  design.querySelector(".drop-target")?.classList.remove("drop-target");
  element?.closest(".ways button, .box.activity, #stage")?.classList.add("drop-target");
}

design.addEventListener("dragover", (event) => {
  const isWelcome = event.dataTransfer.types.includes(DRAGGED) && event.target.closest("#stage");
  markDropTarget(isWelcome ? event.target : null);
  if (isWelcome) event.preventDefault();
});

design.addEventListener("dragend", () => markDropTarget(null));

design.addEventListener("drop", (event) => {
  const operation = event.dataTransfer.getData(DRAGGED);
  if (!operation) return;
  event.preventDefault();
  const [inside, box] = [event.target.closest(".ways button"), event.target.closest(".box")];
  add(operation, inside ? { inside } : { after: isActivity(box) ? box : null });
});
