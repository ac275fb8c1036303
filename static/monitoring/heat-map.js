// Choosing a range of the calendar, by dragging or with Shift, and moving about it by keyboard.
// The range form's two times are the only state, so a refresh of the calendar loses nothing.

const CELL = ".heat-map [data-start]";
const cells = () => [...document.querySelectorAll(CELL)];
const form = () => document.getElementById("range");
const instant = (field) => Date.parse(`${form().elements[field].value}Z`);

let anchor = null;
let isDragging = false;
let hasDragged = false;

function paint() {
  const all = cells();
  const [from, to] = form() ? [instant("from"), instant("to")] : [];
  const focused = all.find((cell) => cell === document.activeElement) ?? all[0];
  for (const cell of all) {
    const { start, end } = cell.dataset;
    cell.classList.toggle("chosen", Date.parse(start) < to && from < Date.parse(end));
    cell.tabIndex = cell === focused ? 0 : -1;
  }
  document.querySelector(".heat-map")?.classList.toggle("has-choice", from < to);
}

function chooseUpTo(cell) {
  if (!form()) return;
  anchor ??= { ...cell.dataset };
  const edges = [anchor.start, anchor.end, cell.dataset.start, cell.dataset.end].sort();
  form().elements.from.value = edges[0].slice(0, 19);
  form().elements.to.value = edges[3].slice(0, 19);
  paint();
}

document.addEventListener("pointerdown", (event) => {
  const cell = event.target.closest(CELL);
  hasDragged = false;
  isDragging = Boolean(cell && form()) && event.button === 0 && event.pointerType !== "touch";
  if (isDragging && !event.shiftKey) anchor = { ...cell.dataset };
});

document.addEventListener("pointerover", ({ target }) => {
  const cell = isDragging && target.closest(CELL);
  if (!cell || (!hasDragged && cell.dataset.start === anchor?.start)) return;
  hasDragged = true;
  chooseUpTo(cell);
});

document.addEventListener("pointerup", () => {
  isDragging = false;
});

document.addEventListener("dragstart", (event) => {
  if (event.target.closest?.(CELL)) event.preventDefault();
});

document.addEventListener("click", (event) => {
  const cell = event.target.closest(CELL);
  if (!cell || !form() || !(event.shiftKey || hasDragged)) return;
  event.preventDefault();
  hasDragged = false;
  chooseUpTo(cell);
});

function neighbour(cell, key) {
  const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[key];
  if (key === "ArrowLeft" || key === "ArrowRight") return cells()[cells().indexOf(cell) + step];
  const rows = [...document.querySelectorAll(".heat-map [role=group] > div")];
  const row = step && rows[rows.indexOf(cell.parentElement) + step];
  const below = row?.children?.[[...cell.parentElement.children].indexOf(cell)];
  return below?.matches(CELL) ? below : row?.querySelector?.(CELL);
}

document.addEventListener("keydown", (event) => {
  const cell = event.target.closest(CELL);
  if (cell && event.key === "Escape" && form()) {
    form().reset();
    anchor = null;
    paint();
  }
  const next = cell && (event.key === " " ? cell : neighbour(cell, event.key));
  if (!next) return;
  event.preventDefault();
  next.focus();
  if (event.shiftKey) anchor ??= { ...cell.dataset };
  else anchor = { ...next.dataset };
  if (event.shiftKey || event.key === " ") chooseUpTo(next);
  paint();
});

document.addEventListener("input", paint);
document.addEventListener("htmx:after:swap", paint);
paint();
