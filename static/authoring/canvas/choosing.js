// Choosing activities, and moving among them. A choice shows at once; its form follows.

import { send } from "../desk.js";
import { boxes, chosenBoxes, faceOf, follow, isActivity, part } from "./parts.js";
import { bringIntoView } from "./viewport.js";

const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export const directionOf = (key) => DIRECTIONS[key];

export function choose(wanted) {
  const chosen = wanted.filter(isActivity);
  for (const box of boxes().filter(isActivity)) faceOf(box).ariaPressed = chosen.includes(box);
  const names = chosen.map((box) => box.dataset.name);
  return send({ op: "choose", names, namesake: Number(chosen[0]?.dataset.namesake ?? 0) });
}

export function toggle(box) {
  const others = chosenBoxes().filter((each) => each !== box);
  choose(others.length < chosenBoxes().length ? others : [...others, box]);
}

export function focusOn(box) {
  (box ? faceOf(box) : part("stage")).focus({ preventScroll: true });
  if (box) bringIntoView(box);
}

const inReadingOrder = () => boxes().sort((a, b) => a.offsetLeft - b.offsetLeft || a.offsetTop - b.offsetTop);

export function following(box, step) {
  const all = inReadingOrder();
  return all.at(box ? (all.indexOf(box) + step) % all.length : Math.min(step, 0));
}

/** The nearest in that direction. One that is straight ahead comes before one to the side. */
export function neighbour(box, [right, down]) {
  if (!box) return inReadingOrder()[0];
  const distances = boxes().map((other) => {
    const [x, y] = [other.offsetLeft - box.offsetLeft, other.offsetTop - box.offsetTop];
    const ahead = x * right + y * down;
    return { other, distance: ahead > 0 ? ahead + 3 * Math.abs(x * down + y * right) : Infinity };
  });
  return distances.filter(({ distance }) => distance < Infinity).sort((a, b) => a.distance - b.distance)[0]?.other;
}

export function dragMarquee(down) {
  const marquee = part("marquee");
  const board = part("board").getBoundingClientRect();
  const stretch = ({ clientX, clientY }) => {
    marquee.hidden = false;
    Object.assign(marquee.style, {
      left: `${Math.min(clientX, down.clientX) - board.left}px`,
      top: `${Math.min(clientY, down.clientY) - board.top}px`,
      width: `${Math.abs(clientX - down.clientX)}px`,
      height: `${Math.abs(clientY - down.clientY)}px`,
    });
  };
  follow(down, stretch, (_, hasMoved) => {
    const area = marquee.getBoundingClientRect();
    const isTouched = (box) => {
      const { left, right, top, bottom } = box.getBoundingClientRect();
      return left < area.right && right > area.left && top < area.bottom && bottom > area.top;
    };
    if (hasMoved) choose(boxes().filter(isTouched));
    marquee.hidden = true;
  });
}
