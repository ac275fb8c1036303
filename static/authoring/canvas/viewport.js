// Zoom, pan and the divider. They are CSS variables on #design, which a redraw leaves alone.

import { selection } from "../desk.js";
import { chosenBoxes, design, follow, part } from "./parts.js";

const LEAST_ZOOM = 0.05;
const MOST_ZOOM = 2;
const LEAST_LEGIBLE_ZOOM = 0.6;
const EDGE = 24;
const ZOOM_STEP = 1.25;
const PAN_STEP = 80;

const clamp = (value, least, most) => Math.min(most, Math.max(least, value));

/** One for each list of activities. It follows the drawing until the person moves it. */
const views = new Map();
let view = { x: 0, y: 0, zoom: 1, isMoved: false };

function show(changes) {
  Object.assign(view, changes);
  design.style.setProperty("--pan-x", `${Math.round(view.x)}px`);
  design.style.setProperty("--pan-y", `${Math.round(view.y)}px`);
  design.style.setProperty("--zoom", view.zoom);
}

function pan(right, down) {
  show({ x: view.x + right, y: view.y + down, isMoved: true });
}

/** What is under `at`, or else in the middle, stays in its place. */
function zoomBy(factor, at) {
  const stage = part("stage").getBoundingClientRect();
  const x = at ? at.clientX - stage.left : stage.width / 2;
  const y = at ? at.clientY - stage.top : stage.height / 2;
  const zoom = clamp(view.zoom * factor, LEAST_ZOOM, MOST_ZOOM);
  const ratio = zoom / view.zoom;
  show({ x: x - (x - view.x) * ratio, y: y - (y - view.y) * ratio, zoom, isMoved: true });
}

function fit(least = LEAST_ZOOM) {
  const { clientWidth, clientHeight } = part("stage");
  const { offsetWidth, offsetHeight } = part("plane");
  const zoom = clamp(Math.min(clientWidth / offsetWidth, clientHeight / offsetHeight) || 1, least, 1);
  const x = Math.max(0, (clientWidth - offsetWidth * zoom) / 2);
  const y = Math.max(0, (clientHeight - offsetHeight * zoom) / 2);
  show({ x, y, zoom, isMoved: zoom < LEAST_LEGIBLE_ZOOM });
}

export const viewCommands = { zoomIn: () => zoomBy(ZOOM_STEP), zoomOut: () => zoomBy(1 / ZOOM_STEP), fit: () => fit() };

export const lookTowards = ([right, down]) => pan(-right * PAN_STEP, -down * PAN_STEP);

/** Moves the drawing with the pointer. If that is let go without moving, it calls `clicked`. */
export function dragView(down, clicked) {
  let last = down;
  const drag = (event) => {
    pan(event.clientX - last.clientX, event.clientY - last.clientY);
    last = event;
  };
  follow(down, drag, (_, hasMoved) => hasMoved || clicked());
}

export function bringIntoView(element) {
  const stage = part("stage").getBoundingClientRect();
  const { left, right, top, bottom } = element.getBoundingClientRect();
  const shift = (before, after) => (before > 0 ? before + EDGE : after < 0 ? after - EDGE : 0);
  const x = shift(stage.left - left, stage.right - right);
  const y = shift(stage.top - top, stage.bottom - bottom);
  if (x || y) pan(x, y);
}

export function onPlane({ clientX, clientY }) {
  const { left, top } = part("plane").getBoundingClientRect();
  return [(clientX - left) / view.zoom, (clientY - top) / view.zoom];
}

let lastChosen = "";

function settle() {
  const { inside = [], chosen = [] } = selection();
  const key = JSON.stringify(inside);
  if (!views.has(key)) views.set(key, { ...view, isMoved: false });
  view = views.get(key);
  if (view.isMoved) show();
  else fit(LEAST_LEGIBLE_ZOOM);
  const [box] = chosenBoxes();
  if (box && chosen.length === 1 && (chosen[0] !== lastChosen || !view.isMoved)) bringIntoView(box);
  lastChosen = chosen[0];
}

function setFormHeight(percent) {
  const { ariaValueMin, ariaValueMax } = part("divider");
  const height = Math.round(clamp(percent, ariaValueMin, ariaValueMax));
  part("divider").ariaValueNow = height;
  design.style.setProperty("--panel-height", `${height}%`);
  localStorage.setItem("form height", height);
}

design.addEventListener(
  "wheel",
  (event) => {
    if (!event.target.closest("#stage")) return;
    event.preventDefault();
    if (event.ctrlKey || event.metaKey) zoomBy(Math.exp(-clamp(event.deltaY, -40, 40) / 200), event);
    else if (event.shiftKey) pan(-(event.deltaX || event.deltaY), 0);
    else pan(-event.deltaX, -event.deltaY);
  },
  { passive: false },
);

design.addEventListener("pointerdown", (down) => {
  if (down.target.id !== "divider") return;
  down.preventDefault();
  const { bottom, height } = design.getBoundingClientRect();
  follow(down, ({ clientY }) => setFormHeight(((bottom - clientY) / height) * 100));
});

design.addEventListener("keydown", ({ target, key }) => {
  const change = { ArrowUp: 5, ArrowDown: -5 }[key];
  if (target.id === "divider" && change) setFormHeight(Number(target.ariaValueNow) + change);
});

const sizes = new ResizeObserver(settle);

export function viewDrawn() {
  setFormHeight(Number(localStorage.getItem("form height") ?? part("divider").ariaValueNow));
  sizes.observe(part("stage"));
  settle();
}
