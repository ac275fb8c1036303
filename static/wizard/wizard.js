// The wizard answers a choice at once, moves the focus to a new step, and warns before it is left.

const form = () => document.getElementById("wizard");
let step = form().elements.step.value;

// Not text fields: their change comes as a button is being pressed, and would take it away.
document.addEventListener("change", ({ target }) => {
  if (target.matches(":is(select, [type=radio])[data-submits]")) target.form.requestSubmit();
});

document.addEventListener("htmx:after:swap", () => {
  const hasMoved = step !== form().elements.step.value;
  step = form().elements.step.value;
  if (hasMoved) document.querySelector("main").scrollTop = 0;
  if (hasMoved || document.activeElement === document.body) {
    ((!hasMoved && form().querySelector(".picker")) || document.getElementById("question")).focus({ preventScroll: true });
  }
});

window.addEventListener("beforeunload", (event) => {
  if (step !== "0" && !form().dataset.isFinishing) event.preventDefault();
});

document.addEventListener("submit", ({ submitter }) => {
  if (submitter?.id === "next" && form().querySelector(".made")) form().dataset.isFinishing = "yes";
}, { capture: true });
