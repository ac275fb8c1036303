// Making, changing and removing arrows.

import { send } from "../desk.js";
import { focusOn } from "./choosing.js";
import { boxOf, design, follow, isActivity, part, prompt } from "./parts.js";
import { onPlane } from "./viewport.js";

/** The port that an arrow is being drawn from by keyboard. */
let begunAt = null;
let menuFor = null;

const nameOf = (box) => box.dataset.name;

function middleOf(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return { clientX: x + width / 2, clientY: y + height / 2 };
}

function sketch(port, end) {
  const [[x0, y0], [x1, y1]] = [onPlane(middleOf(port)), onPlane(end)];
  const bend = Math.max(30, Math.abs(x1 - x0) / 2);
  part("new-wire").setAttribute("class", `new-wire ${port.classList[1]}`);
  part("new-wire").setAttribute("d", `M${x0} ${y0}C${x0 + bend} ${y0} ${x1 - bend} ${y1} ${x1} ${y1}`);
}

function connect(port, target) {
  const source = port.closest(".box");
  abandonWire();
  if (!isActivity(target) || target === source) return;
  send({ op: "connect", from: nameOf(source), to: nameOf(target), condition: port.dataset.condition });
}

export function dragWire(down) {
  const port = down.target;
  const under = (event) => document.elementFromPoint(event.clientX, event.clientY)?.closest(".box");
  follow(
    down,
    (event) => sketch(port, event),
    (event, hasMoved) => (hasMoved ? connect(port, under(event)) : beginWire(port)),
  );
}

export const isWiring = () => Boolean(begunAt);

export function beginWire(port) {
  if (!port) return;
  begunAt = port;
  focusOn(port.closest(".box"));
  prompt(`${port.title} of ${nameOf(port.closest(".box"))}: go to the next activity, then press Enter.`);
}

export function aimWire(box) {
  if (begunAt) sketch(begunAt, { ...middleOf(box), clientX: box.getBoundingClientRect().left });
}

export const endWire = (box) => connect(begunAt, box);

export function abandonWire() {
  begunAt = null;
  part("new-wire").removeAttribute("d");
  prompt();
}

/** With no condition, it is removed. */
export function changeWire(wire, condition) {
  const [source, target] = [boxOf(wire.dataset.from), boxOf(wire.dataset.to)];
  const ends = { from: nameOf(source), to: nameOf(target) };
  const old = wire.dataset.condition;
  focusOn(target);
  send(condition ? { op: "connect", ...ends, condition, replaces: old } : { op: "disconnect", ...ends, condition: old });
}

export function nextWire(box, current) {
  const { key } = box.dataset;
  const wires = [...design.querySelectorAll(`.wire[data-condition]:is([data-from="${key}"], [data-to="${key}"])`)];
  wires[(wires.indexOf(current) + 1) % wires.length]?.focus({ preventScroll: true });
}

design.addEventListener("focusin", ({ target }) => {
  const menu = part("wire-menu");
  if (!menu || menu.contains(target)) return;
  menuFor = target.closest(".wire[data-condition]");
  menu.hidden = !menuFor;
  if (!menuFor) return;
  const board = part("board").getBoundingClientRect();
  const { clientX, clientY } = middleOf(menuFor);
  const within = (at, size, room) => `${Math.max(4, Math.min(at, room - size - 4))}px`;
  menu.style.left = within(clientX - board.left - menu.offsetWidth / 2, menu.offsetWidth, board.width);
  menu.style.top = within(clientY - board.top + 44, menu.offsetHeight, board.height);
  for (const button of menu.querySelectorAll("[class][data-becomes]")) {
    button.ariaPressed = button.dataset.becomes === menuFor.dataset.condition;
  }
});

design.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-becomes]");
  if (button) changeWire(menuFor, button.dataset.becomes);
});
