// The gestures and keys of a data flow's graph. It is drawn, moved and zoomed as a pipeline's canvas is.

import { send, settled } from "../desk.js";
import { choose, directionOf, focusOn, following, neighbour } from "./choosing.js";
import "./flow-completion.js";
import { chosenBoxes, design, isActivity, isEditable, part } from "./parts.js";
import { dragView, lookTowards, viewCommands, viewDrawn } from "./viewport.js";

function moveTo(box) {
  focusOn(box);
  choose(box ? [box] : []);
}

async function whenDrawn(act) {
  await settled();
  act();
}

function actionFor(event) {
  const box = document.activeElement.closest(".box") ?? chosenBoxes()[0];
  const direction = !event.altKey && directionOf(event.key);
  const hasCtrl = event.ctrlKey || event.metaKey;
  if (direction && hasCtrl) return () => lookTowards(direction);
  if (direction) return () => moveTo(neighbour(box, direction) ?? box);
  if (hasCtrl) return undefined;
  const remove = () => isEditable() && send({ op: "remove-step" });
  return {
    "+": viewCommands.zoomIn, "=": viewCommands.zoomIn, "-": viewCommands.zoomOut, 0: viewCommands.fit,
    n: () => moveTo(following(box, event.shiftKey ? -1 : 1)),
    escape: () => moveTo(null),
    enter: () => whenDrawn(() => design.querySelector("#panel [aria-selected=true]").focus()),
    p: () => whenDrawn(() => part("preview-data")?.click()),
    "/": () => whenDrawn(() => part("palette")?.querySelector("button").focus()),
    delete: remove,
    backspace: remove,
  }[event.key.toLowerCase()];
}

async function showInScript(caret) {
  await send({ op: "tab", name: "Script" });
  await settled();
  const script = design.querySelector(".flow-script textarea");
  const line = script.value.slice(0, caret).split("\n").length;
  script.focus({ preventScroll: true });
  script.setSelectionRange(caret, caret + 1);
  const body = script.closest(".panel-body");
  body.scrollTop = script.offsetTop + line * parseFloat(getComputedStyle(script).lineHeight) - body.clientHeight / 2;
}

design.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && event.target.closest("#panel, #palette")) focusOn(chosenBoxes()[0]);
  const act = event.target.closest("#stage") && actionFor(event);
  if (!act) return;
  event.preventDefault();
  act();
});

design.addEventListener("pointerdown", (down) => {
  if (down.button > 1 || !down.target.closest("#stage") || down.target.closest(".box")) return;
  dragView(down, () => moveTo(null));
});

design.addEventListener("click", ({ target }) => {
  viewCommands[target.closest("[data-command]")?.dataset.command]?.();
  const box = target.closest(".box");
  if (isActivity(box)) choose([box]);
  if (target.dataset.caret) showInScript(Number(target.dataset.caret));
});

// A redraw may take away what had the focus, or give its element to another step.
let isFocusHere = false;

// Several controls show one statement. One that has the focus, but was not typed in, must follow the others.
let typedIn = null;

design.addEventListener("input", ({ target }) => (typedIn = target));

document.addEventListener("focusin", ({ target }) => {
  typedIn = null;
  isFocusHere = Boolean(target.closest("#stage, #board-bar"));
});

function drawn() {
  if (!part("canvas")) return;
  viewDrawn();
  const focused = document.activeElement;
  const isStale = focused.matches("#panel :is(input:not([type=checkbox]), textarea)") && focused !== typedIn;
  if (isStale && focused.value !== focused.defaultValue) focused.value = focused.defaultValue;
  if (isFocusHere && (focused === document.body || focused.matches(".activity > .face"))) focusOn(chosenBoxes()[0]);
}

design.addEventListener("desk:drawn", drawn);
drawn();
