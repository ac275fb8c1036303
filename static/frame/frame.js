// What every page does: report a request that failed, and close menus and dialogs.

const trouble = document.getElementById("trouble");
let troubleCameFromRefresh = false;

// This event comes after all the page's modules.
document.addEventListener("DOMContentLoaded", () => {
  document.documentElement.dataset.ready = "";
  for (const field of document.querySelectorAll("[autofocus]")) {
    if (document.activeElement === document.body) field.focus();
  }
});

const isRefresh = (event) => event.detail.ctx?.sourceElement.hasAttribute("data-refreshes");

function report(event, message) {
  trouble.textContent = message;
  trouble.hidden = false;
  troubleCameFromRefresh = isRefresh(event);
}

document.addEventListener("htmx:before:request", (event) => {
  if (isRefresh(event) && document.hidden) event.preventDefault();
});

// An error page must never take the place of a page that may hold unsaved text.
document.addEventListener("htmx:after:request", (event) => {
  const { response, text } = event.detail.ctx;
  if (response.status < 400 || response.status === 422) {
    if (troubleCameFromRefresh || !isRefresh(event)) trouble.hidden = true;
    return;
  }
  event.preventDefault();
  if (response.status === 401) {
    report(event, "You are signed out. Sign in again in another tab, then reload this one.");
    return;
  }
  const page = new DOMParser().parseFromString(text, "text/html");
  const explanation = page.querySelector("[data-explanation]")?.textContent;
  report(event, explanation ?? `The server answered with status ${response.status}.`);
});

document.addEventListener("htmx:error", (event) => {
  report(event, "Headrace is not answering. Nothing on this page is lost.");
});

document.addEventListener("htmx:after:swap", () => {
  for (const dialog of document.querySelectorAll("dialog[data-modal]:not([open])")) {
    dialog.addEventListener("close", () => dialog.remove());
    dialog.showModal();
  }
});

document.addEventListener("click", ({ target }) => {
  target.closest("[data-closes]")?.closest("dialog").close();
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(target)) menu.open = false;
  }
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("change", ({ target }) => {
  // Choosing from a list inside a radio button's label means choosing that button.
  const radio = target.matches("select") && target.closest("label")?.querySelector("[type=radio]");
  if (radio) radio.checked = true;
});

document.addEventListener("keydown", ({ key }) => {
  if (key !== "Escape") return;
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = false;
});

// A box that stands for all the boxes of one name in its form.
document.addEventListener("change", ({ target }) => {
  const all = target.form?.querySelector("[data-chooses]");
  if (target === all) {
    for (const box of all.form.querySelectorAll(`[name="${all.dataset.chooses}"]`)) box.checked = all.checked;
  } else if (all && target.name === all.dataset.chooses) {
    all.checked = false;
  }
});
