// Storage's pages: controls that apply at once, the keys of the query box, and unsaved text.

import "./upload.js";

const editor = document.getElementById("file-editor");

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submits]")) target.form.requestSubmit();
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.closest("#query")?.requestSubmit();
});

document.querySelector(".naming")?.addEventListener("toggle", ({ target }) => {
  target.querySelector("[name=name]").focus();
});

editor?.addEventListener("input", () => editor.toggleAttribute("data-unsaved", true));
editor?.addEventListener("submit", () => editor.removeAttribute("data-unsaved"));
window.addEventListener("beforeunload", (event) => {
  if (editor?.hasAttribute("data-unsaved")) event.preventDefault();
});
