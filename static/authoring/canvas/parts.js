// Finding the canvas's elements. Every redraw may replace them, so none is kept.

export const design = document.getElementById("design");

export const part = (id) => document.getElementById(id);
export const boxes = () => [...design.querySelectorAll(".box")];
export const boxOf = (key) => part(`box-${key}`);
export const faceOf = (box) => box.querySelector(".face");
export const isActivity = (box) => Boolean(box?.classList.contains("activity"));
export const chosenBoxes = () => boxes().filter((box) => faceOf(box).ariaPressed === "true");
export const isEditable = () => "editable" in part("canvas").dataset;

/** Words over the canvas, which a screen reader says too. */
export function prompt(words = "") {
  part("canvas-prompt").textContent = words;
}

/** Calls `move` until the pointer is let go, then `end`, with whether it was dragged at all. */
export function follow(down, move, end = () => {}) {
  const listening = new AbortController();
  let hasMoved = false;
  const listen = (type, act) => window.addEventListener(type, act, { signal: listening.signal });
  listen("pointermove", (event) => {
    hasMoved ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > 3;
    if (hasMoved) move(event);
  });
  for (const type of ["pointerup", "pointercancel"]) {
    listen(type, (event) => {
      listening.abort();
      end(event, hasMoved);
    });
  }
}
