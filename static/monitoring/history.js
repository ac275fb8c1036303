// Choosing runs, tidy filter addresses, and getting around the grid.

const choosing = document.querySelector("[data-choosing]");
const boxes = () => [...choosing.querySelectorAll("[name=run]")];

function showChoice() {
  const count = boxes().filter((box) => box.checked).length;
  const page = choosing.querySelector("[data-chooses-all]");
  if (!page) return;
  page.checked = count === boxes().length;
  page.indeterminate = count > 0 && !page.checked;
  choosing.querySelector("[data-count]").textContent = choosing.elements.all.checked
    ? "All chosen"
    : `${count} chosen`;
}

choosing?.addEventListener("change", ({ target }) => {
  if (target.matches("[data-chooses-all], [name=all]")) {
    for (const box of boxes()) box.checked = target.checked;
  }
  if (target.name !== "all") choosing.elements.all.checked = false;
  showChoice();
});
// Enter on a checkbox would press the form's first button, which reruns.
choosing?.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("input")) event.preventDefault();
});
if (choosing) addEventListener("pageshow", showChoice);

// New runs would push the chosen ones off the page. A reply may be on its way already.
for (const name of ["htmx:before:request", "htmx:before:swap"]) {
  document.addEventListener(name, (event) => {
    if (choosing?.querySelector(":checked")) event.preventDefault();
  });
}

document.querySelector("[data-applies]")?.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

const MOVES = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

document.addEventListener("keydown", (event) => {
  const table = event.target.closest?.("[data-roving]");
  if (!table || !MOVES[event.key] || event.altKey) return;
  const [down, right] = MOVES[event.key];
  const cell = event.target.closest("td, th");
  const row = table.rows[cell.parentElement.rowIndex + down];
  row?.cells[cell.cellIndex + right]?.querySelector("a")?.focus();
  event.preventDefault();
});

// The newest runs are on the right.
document.getElementById("grid")?.scrollBy(1e6, 0);
