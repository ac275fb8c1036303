// The canvas's gestures and keys. The server draws it; each edit is an operation sent there.

import { send } from "../desk.js";
import { choose, directionOf, dragMarquee, focusOn, following, neighbour, toggle } from "./choosing.js";
import { copy, duplicate, paste } from "./clipboard.js";
import { searchPalette, togglePalette } from "./palette.js";
import { boxOf, boxes, chosenBoxes, design, isActivity, isEditable, part } from "./parts.js";
import { dragView, lookTowards, viewCommands, viewDrawn } from "./viewport.js";
import { abandonWire, aimWire, beginWire, changeWire, dragWire, endWire, isWiring, nextWire } from "./wires.js";

const CONDITIONS = { s: "Succeeded", f: "Failed", c: "Completed", k: "Skipped" };

const press = (button) => button && send(JSON.parse(button.dataset.op));
const focusedBox = () => document.activeElement.closest(".box") ?? chosenBoxes()[0];

function showSibling(step) {
  const buttons = [...part("siblings").children];
  press(buttons.at((buttons.findIndex((each) => each.ariaPressed === "true") + step) % buttons.length));
}

const looking = {
  ...viewCommands,
  copy,
  all: () => choose(boxes()),
  open: () => press(focusedBox()?.querySelector(".ways button")),
  up: () => press([...part("crumbs").querySelectorAll("button")].at(-1)),
  earlierBranch: () => showSibling(-1),
  laterBranch: () => showSibling(1),
  keys: () => part("canvas-keys").togglePopover(),
};

const editing = {
  palette: togglePalette,
  search: searchPalette,
  paste: () => paste(),
  cut: () => copy().then(editing.delete),
  delete: () => send({ op: "delete-activities" }),
  duplicate,
  deactivate: () => send({ op: "toggle-active" }),
  breakpoint: () => focusedBox()?.querySelector(".breakpoint")?.click(),
};

const KEYS = {
  "+": "zoomIn", "=": "zoomIn", "-": "zoomOut", 0: "fit", "?": "keys", "/": "search",
  o: "open", u: "up", "[": "earlierBranch", "]": "laterBranch",
  delete: "delete", backspace: "delete", i: "deactivate", b: "breakpoint",
  "ctrl+a": "all", "ctrl+c": "copy", "ctrl+x": "cut", "ctrl+d": "duplicate",
};

const commandNamed = (name) => looking[name] ?? (isEditable() ? editing[name] : undefined);

function moveTo(box, { adds }) {
  if (!box) return;
  focusOn(box);
  if (isWiring()) aimWire(box);
  else choose(adds ? [...new Set([...chosenBoxes(), box])] : [box]);
}

/** What the key does, if anything. */
function actionFor(event) {
  // AltGr, which some keyboards need for brackets, arrives as Ctrl with Alt.
  const hasCtrl = (event.ctrlKey || event.metaKey) && !event.altKey;
  const key = (hasCtrl ? "ctrl+" : "") + event.key.toLowerCase();
  const wire = event.target.closest(".wire");
  const box = wire ? (chosenBoxes()[0] ?? boxOf(wire.dataset.to)) : focusedBox();
  const direction = !event.altKey && directionOf(event.key);
  if (direction && hasCtrl) return () => lookTowards(direction);
  if (direction) return () => moveTo(neighbour(box, direction), { adds: event.shiftKey });
  if (key === "n") return () => moveTo(following(box, event.shiftKey ? -1 : 1), {});
  if (key === "a" && box) return () => nextWire(box, wire);
  if (key === "escape") return isWiring() ? abandonWire : wire ? () => focusOn(box) : chooseNone;
  if (key === "enter" && isWiring()) return () => endWire(box);
  if (key === "enter" && !event.target.matches("a")) return goToForm;
  if (wire && isEditable() && (CONDITIONS[key] || KEYS[key] === "delete")) return () => changeWire(wire, CONDITIONS[key]);
  if (CONDITIONS[key]) return () => beginWire(box?.querySelector(`[data-condition=${CONDITIONS[key]}]`));
  return commandNamed(KEYS[key]);
}

function chooseNone() {
  focusOn(null);
  choose([]);
}

async function goToForm() {
  await send();
  design.querySelector("#panel :is([aria-selected=true], [role=tabpanel])").focus();
}

design.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && event.target.closest("#panel")) focusOn(chosenBoxes()[0]);
  if (!event.target.closest("#stage") || (event.key === "Escape" && design.querySelector(":popover-open"))) return;
  const act = actionFor(event);
  if (!act) return;
  event.preventDefault();
  act();
});

design.addEventListener("pointerdown", (down) => {
  if (down.button > 1 || !down.target.closest("#stage")) return;
  if (down.target.matches(".port")) return dragWire(down);
  if (down.target.closest(".box, .wire[data-condition]")) return;
  if (down.shiftKey) return dragMarquee(down);
  dragView(down, () => (isWiring() ? abandonWire() : chooseNone()));
});

design.addEventListener("click", (event) => {
  commandNamed(event.target.closest("[data-command]")?.dataset.command ?? "none")?.();
  const box = event.target.closest(".face")?.closest(".box");
  if (!isActivity(box)) return;
  if (isWiring()) endWire(box);
  else if (event.shiftKey || event.ctrlKey || event.metaKey) toggle(box);
  else choose([box]);
});

design.addEventListener("dblclick", ({ target }) => {
  if (target.closest(".face")) looking.open();
});

// A redraw may take away what had the focus, or give its element to another activity.
let isFocusHere = false;
let lastShown = "";

document.addEventListener("focusin", ({ target }) => {
  isFocusHere = Boolean(target.closest("#stage, #board-bar"));
});

function drawn() {
  if (!part("canvas")) return;
  viewDrawn();
  part("siblings").querySelector("[aria-pressed=true]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  const shown = [part("canvas").dataset.containers, ...boxes().map((box) => box.dataset.name)].join();
  const isAstray = shown !== lastShown && document.activeElement.closest("#stage");
  if (isFocusHere && (isAstray || document.activeElement === document.body)) focusOn(chosenBoxes()[0]);
  lastShown = shown;
}

design.addEventListener("desk:drawn", drawn);
drawn();
