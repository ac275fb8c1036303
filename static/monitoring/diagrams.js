// Finding one's way in a diagram: where it opens, and which arrows belong to a box.

let shownScope;

// Only on coming to another diagram: after that, the scroll position is the reader's own.
function centreDiagram() {
  const canvas = document.getElementById("canvas");
  const scope = canvas?.parentElement.querySelector(".path").textContent;
  if (!canvas || scope === shownScope) return;
  shownScope = scope;
  const node = ["[aria-current]", "[data-state=Failed]", "[data-state=InProgress]", ""]
    .map((selector) => canvas.querySelector(`.node${selector}`))
    .find(Boolean);
  const [inner, outer] = [node, canvas].map((each) => each.getBoundingClientRect());
  canvas.scrollBy(
    inner.x + inner.width / 2 - (outer.x + outer.width / 2),
    inner.y + inner.height / 2 - (outer.y + outer.height / 2),
  );
}

let shownChoice = document.querySelector("#chosen h2")?.textContent;

function revealChoice() {
  const choice = document.querySelector("#chosen h2");
  if (choice && choice.textContent !== shownChoice) {
    choice.closest("section").scrollIntoView({ block: "nearest", behavior: "smooth" });
  }
  shownChoice = choice?.textContent;
}

function lightArrows() {
  const box = document.querySelector("[data-key]:hover") ?? document.querySelector("[data-key]:has(:focus-visible)");
  for (const arrow of document.querySelectorAll(".arrow[data-from]")) {
    arrow.classList.toggle("lit", [arrow.dataset.from, arrow.dataset.to].includes(box?.dataset.key));
  }
}

for (const name of ["pointerover", "focusin", "focusout"]) document.addEventListener(name, lightArrows);

centreDiagram();
document.addEventListener("htmx:after:swap", () => {
  lightArrows();
  centreDiagram();
  revealChoice();
});
