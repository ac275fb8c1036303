// Keeps the canvas and the form in step with the JSON editor, whose text is the only truth.
//
// An element with `data-op` sends that operation when it is pressed or changed. The server answers
// with a change to the text, which goes into the editor's history, and with the views of the result.

import "./json-editor.js";

const MILLISECONDS_OF_TYPING = 500;

const form = document.getElementById("workspace");
const editor = document.getElementById("editor");
const design = document.getElementById("design");

let queue = Promise.resolve();
let pending = 0;
let typing = null;
let timer = 0;
/** The rows that have been renamed since the form was drawn. Its controls still have the old names. */
let renamedRows = [];
/** What the forms had renamed, by the text on each side of a rename, so that Undo takes that back too. */
const originsByText = new Map();

/** Resolves to the server's answer, once it has been applied. With no operation it only redraws. */
export function send(operation = null) {
  pending += 1;
  design.ariaBusy = "true";
  queue = queue.then(() => exchange(operation)).finally(() => {
    pending -= 1;
    design.ariaBusy = String(pending > 0);
  });
  return queue;
}

export function selection() {
  return JSON.parse(form.elements.selection.value || "{}");
}

/** Resolves when the text holds all that has been typed into a form. */
export async function settled() {
  flush();
  while (pending) await queue;
}

/** Posts the workspace's form, with more fields. Gives null if there is no good answer. */
export async function post(url, fields = {}) {
  const body = new URLSearchParams([...new FormData(form), ...Object.entries(fields)]);
  const headers = { "X-CSRFToken": editor.dataset.csrf, "HX-Request": "true" };
  const response = await fetch(url, { method: "POST", headers, body }).catch(() => null);
  if (response?.ok) return response;
  const signedOut = "You are signed out. Sign in again in another tab, then try again.";
  tell(response?.status === 401 ? signedOut : "Headrace is not answering. That change was not made.");
  return null;
}

/** Shows the dialog that the server draws for the workspace's form, and gives it. */
export async function openDialog(url, fields) {
  const response = await post(url, fields);
  if (!response) return null;
  const target = document.getElementById("dialogs");
  await htmx.swap({ text: await response.text(), target, swap: "innerHTML", sourceElement: target });
  return target.querySelector("dialog");
}

export function tell(message) {
  const notice = document.getElementById("edit-refusal");
  notice.hidden = !message;
  notice.lastElementChild.textContent = message ?? "";
}

async function exchange(operation) {
  const text = editor.text;
  const response = await post(design.dataset.url, operation ? { op: JSON.stringify(upToDate(operation)) } : {});
  if (!response) return null;
  const answer = await response.json();
  if (editor.text !== text) return exchange(operation);
  design.inert = Boolean(answer.unreadable);
  const waiting = document.getElementById("unreadable");
  waiting.hidden = !answer.unreadable;
  if (answer.unreadable) {
    waiting.textContent = `This waits until the JSON can be read. ${answer.unreadable}`;
    showJson(true);
    return answer;
  }
  tell(answer.refusal);
  if (answer.change && !editor.hasAttribute("readonly")) editor.apply(answer.change);
  editor.keep(answer.withoutSecrets ?? editor.text);
  if (operation?.op.startsWith("rename-") && answer.change) noteRename(operation, text, answer);
  form.elements.selection.value = answer.selection;
  // The views of an earlier step would only flicker.
  if (pending === 1) await draw(answer.html, { keepsTyping: Boolean(operation) && !answer.refusal });
  return answer;
}

function noteRename(operation, textBefore, answer) {
  if (operation.op !== "rename-activity") renamedRows.push([upToDate(operation).path, operation.value.trim()]);
  for (const [text, chosen] of [[textBefore, selection()], [editor.text, JSON.parse(answer.selection)]]) {
    originsByText.set(text, { origins: chosen.origins, origins_tag: chosen.origins_tag });
  }
}

function upToDate(operation) {
  let { path } = operation;
  for (const [row, name] of path ? renamedRows : []) {
    if (row.every((step, index) => step === path[index])) path = path.with(row.length - 1, name);
  }
  return { ...operation, path };
}

async function draw(html, { keepsTyping }) {
  renamedRows = [];
  await htmx.swap({ text: html, target: design, swap: "innerMorph", sourceElement: design });
  // A control that has been touched no longer follows its attributes by itself.
  for (const control of design.querySelectorAll("input[data-op], textarea[data-op], option")) {
    const isInUse = control === document.activeElement && (keepsTyping || control === typing);
    if (control.matches("option")) control.selected = control.defaultSelected;
    else if (control.type === "checkbox") control.checked = control.defaultChecked;
    else if (!isInUse && control.value !== control.defaultValue) control.value = control.defaultValue;
  }
  reveal();
  design.dispatchEvent(new Event("desk:drawn", { bubbles: true }));
}

function reveal() {
  const id = document.getElementById("panel")?.dataset.focus;
  const part = id && document.getElementById(`${id}-part`);
  if (!part) return;
  for (let fold = part.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    fold.open = true;
  }
  part.scrollIntoView({ block: "center" });
  part.classList.add("jumped-to");
  part.querySelector("input, select, textarea, button")?.focus({ preventScroll: true });
}

function sendControl(control) {
  const value = control.type === "checkbox" ? control.checked : control.value;
  // An empty password field means that it was left alone.
  if (control.type !== "password" || value) send({ ...JSON.parse(control.dataset.op), value });
}

function flush() {
  clearTimeout(timer);
  const control = typing;
  typing = null;
  if (control) sendControl(control);
}

function showJson(isShown) {
  document.getElementById("desk").toggleAttribute("data-shows-json", isShown);
  document.getElementById("show-json")?.setAttribute("aria-pressed", isShown);
}

const showsJson = () => localStorage.getItem("shows JSON") === "true" || !design.childElementCount;

form.addEventListener("input", ({ target }) => {
  if (!target.matches(":is(input:not([type=checkbox]), textarea)[data-op]")) return;
  if (typing !== target) flush();
  clearTimeout(timer);
  typing = target;
  if (!("waits" in target.dataset) && target.value) timer = setTimeout(flush, MILLISECONDS_OF_TYPING);
});

form.addEventListener("change", ({ target }) => {
  if (target === typing) flush();
  else if (target.matches(":is(select, [type=checkbox])[data-op]")) sendControl(target);
});

// There is no change event if the text is again as it was, though a part of it may have been sent.
form.addEventListener("focusout", ({ target }) => target === typing && target.isConnected && flush());

form.addEventListener("submit", (event) => event.preventDefault());

// Whatever else is pressed must see the edits that are still on their way.
document.addEventListener(
  "click",
  async (event) => {
    const control = event.target.closest("[hx-post], a[href], [data-expression]");
    if (!control || !(pending || typing) || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    event.stopPropagation();
    await settled();
    (control.isConnected ? control : document.getElementById(control.id))?.click();
  },
  { capture: true },
);

form.addEventListener("click", async ({ target }) => {
  const button = target.closest(":is(button, a)[data-op]");
  if (button) {
    flush();
    await send(JSON.parse(button.dataset.op));
    if ("adds" in button.dataset) button.previousElementSibling?.querySelector("input, select")?.select?.();
  } else if (target.closest("#show-json")) {
    const isShown = !document.getElementById("desk").hasAttribute("data-shows-json");
    localStorage.setItem("shows JSON", isShown);
    showJson(isShown);
  } else if (target.closest("#undo, #redo")) {
    await settled();
    editor[target.closest("#undo, #redo").id]();
  }
});

document.addEventListener("keydown", async (event) => {
  const key = (event.ctrlKey || event.metaKey) && event.key.toLowerCase();
  const tab = event.target.closest?.("[role=tab]");
  if (tab && ["ArrowLeft", "ArrowRight"].includes(event.key)) {
    const next = event.key === "ArrowLeft" ? tab.previousElementSibling : tab.nextElementSibling;
    next?.focus();
    next?.click();
  } else if (key === "s") {
    event.preventDefault();
    document.getElementById("save")?.click();
  } else if ((key === "z" || key === "y") && !event.target.closest("json-editor, dialog")) {
    event.preventDefault();
    await settled();
    editor[key === "y" || event.shiftKey ? "redo" : "undo"]();
  }
});

let redrawing = 0;
editor.addEventListener("edited", ({ detail }) => {
  form.elements.selection.value = JSON.stringify({ ...selection(), ...originsByText.get(editor.text) });
  clearTimeout(redrawing);
  redrawing = setTimeout(send, detail.isTyped ? 300 : 0);
});

document.addEventListener("htmx:after:swap", ({ detail }) => {
  if (detail.ctx?.target?.id !== "workspace") return;
  showJson(showsJson());
  send();
});

showJson(showsJson());
if (editor.isRestored) send();
// Until then the page is hidden, and nothing can take the focus.
else document.addEventListener("DOMContentLoaded", () => reveal());
