// Debug, Validate and Publish see only what is saved. So other tabs' edits are offered first.

import { forgetEdit, headers, recall, remember, resourceAt, unsavedEdit, unsavedPaths } from "./kept.js";
import { labelOf } from "./tabs.js";

const MASK = "**********";

const dialog = document.getElementById("left-out");
let pressed = "";
let isGoingOn = false;

function elsewhere() {
  return unsavedPaths().filter((path) => !document.getElementById("editor") || path !== location.pathname);
}

function list(refusals = new Map()) {
  const lines = elsewhere().map((path) => {
    const line = document.createElement("li");
    const link = Object.assign(document.createElement("a"), { href: path, textContent: labelOf(path) });
    line.append(link, refusals.has(path) ? `Not saved: ${refusals.get(path)}` : "");
    return line;
  });
  dialog.querySelector("ul").replaceChildren(...lines);
}

/** Gives the reason if it was not saved. */
async function save(path) {
  const { text, tag, isWhole } = unsavedEdit(path);
  const { kind, name } = resourceAt(path);
  if (!isWhole && text.includes(MASK)) return "It has secrets, and was edited in another window. Open it, and save it there.";
  const selection = JSON.stringify(recall("renames", {})[path] ?? {});
  const body = new URLSearchParams({ kind, text, tag, selection, opened_as: name });
  body.set("on_branch", document.getElementById("on-branch")?.value ?? "");
  const url = document.getElementById("open-tabs").dataset.save;
  const response = await fetch(url, { method: "POST", headers, body }).catch(() => null);
  if (response?.ok) {
    const savedAs = response.headers.get("HX-Replace-Url");
    remember("tabs", recall("tabs", []).map((other) => (other === path ? savedAs : other)));
    return forgetEdit(path);
  }
  const page = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html");
  return page.querySelector("#notices [role=alert] span")?.textContent ?? "Headrace did not take it.";
}

document.addEventListener(
  "click",
  (event) => {
    const button = event.target.closest("#debug, #validate, #review");
    if (!button || event.defaultPrevented || isGoingOn || !elsewhere().length) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    pressed = button.id;
    list();
    dialog.showModal();
  },
  { capture: true },
);

dialog.addEventListener("click", async ({ target }) => {
  if (!target.matches("button[value]")) return;
  const refusals = new Map();
  target.disabled = true;
  for (const path of target.value === "save" ? elsewhere() : []) {
    const refusal = await save(path);
    if (refusal) refusals.set(path, refusal);
  }
  target.disabled = false;
  if (refusals.size) return list(refusals);
  dialog.close();
  if (document.getElementById("editor")) await (await import("./desk.js")).settled();
  isGoingOn = true;
  document.getElementById(pressed).click();
  isGoingOn = false;
});
