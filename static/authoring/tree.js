// The tree of resources: folders that stay as they were left, search, and dragging into a folder.

import { headers, onEachDrawing, recall, remember, resourceAt } from "./kept.js";

const MILLISECONDS_OF_TYPING = 200;

const tree = document.getElementById("tree");
const box = document.getElementById("find");
const hits = document.getElementById("hits");

const keyOf = (folder) => `${folder.closest("section").dataset.kind}/${folder.dataset.folder}`;
const words = () => box.value.trim().toLowerCase();

function arrange() {
  const wanted = words();
  const opened = new Set(recall("open folders", []));
  for (const link of tree.querySelectorAll(".items a")) {
    link.hidden = !link.textContent.toLowerCase().includes(wanted);
  }
  for (const folder of tree.querySelectorAll(".folder")) {
    folder.hidden = !folder.querySelector("a:not([hidden])");
    folder.open = Boolean(wanted || opened.has(keyOf(folder)) || folder.querySelector("[aria-current]"));
  }
  for (const branch of tree.querySelectorAll("section[data-kind]")) {
    branch.hidden = Boolean(wanted) && !branch.querySelector(".items a:not([hidden])");
  }
}

let searching = new AbortController();
let timer = 0;

async function search() {
  searching.abort();
  searching = new AbortController();
  if (words().length < 2) return hits.replaceChildren();
  try {
    const body = new URLSearchParams({ words: box.value });
    const response = await fetch(box.dataset.url, { method: "POST", headers, body, signal: searching.signal });
    if (!response.ok) throw new Error(response.statusText);
    // Not by htmx, as this is no change to the workspace.
    hits.replaceChildren(...new DOMParser().parseFromString(await response.text(), "text/html").body.childNodes);
  } catch (error) {
    if (error.name !== "AbortError") hits.textContent = "The search got no answer.";
  }
}

box.addEventListener("input", () => {
  sessionStorage.setItem(`search ${tree.dataset.home}`, box.value);
  arrange();
  clearTimeout(timer);
  timer = setTimeout(search, MILLISECONDS_OF_TYPING);
});

box.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  tree.querySelector(".items a:not([hidden]), .hit")?.focus();
});

// Not on `toggle`, which also tells of the folders that a search has opened.
tree.addEventListener("click", ({ target }) => {
  const folder = target.closest(".folder > summary")?.parentElement;
  if (!folder || words()) return;
  const opened = new Set(recall("open folders", []));
  opened[folder.open ? "delete" : "add"](keyOf(folder));
  remember("open folders", [...opened]);
});

async function move(values) {
  if (document.getElementById("editor")) await (await import("./desk.js")).settled();
  const source = document.getElementById("workspace");
  htmx.ajax("POST", tree.dataset.move, { source, target: source, select: "#workspace", swap: "outerMorph", values });
}

let dragged = null;

function dropPlace({ target }) {
  const branch = target.closest("[data-takes-folders]");
  return tree.dataset.move && branch?.contains(dragged) ? (target.closest(".folder") ?? branch) : null;
}

function showDropPlace(place) {
  tree.querySelector(".takes-drop")?.classList.remove("takes-drop");
  place?.classList.add("takes-drop");
}

tree.addEventListener("dragstart", ({ target }) => {
  dragged = target.closest?.(".items a") ?? null;
});

tree.addEventListener("dragover", (event) => {
  showDropPlace(dropPlace(event));
  if (dropPlace(event)) event.preventDefault();
});

tree.addEventListener("drop", (event) => {
  const place = dropPlace(event);
  if (!place) return;
  event.preventDefault();
  const { kind, name } = resourceAt(dragged.pathname);
  const folder = place.dataset.folder ?? "";
  if (folder !== (dragged.closest(".folder")?.dataset.folder ?? "")) move({ moved: `${kind}/${name}`, folder });
});

tree.addEventListener("dragend", () => {
  dragged = null;
  showDropPlace(null);
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("#resource-menu button")) document.getElementById("resource-menu").open = false;
  if (target.id === "move-now") move({ folder: document.getElementById("to-folder").value });
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.target.id !== "to-folder") return;
  event.preventDefault();
  document.getElementById("move-now").click();
});

window.addEventListener("pagehide", () => sessionStorage.setItem(`scroll ${tree.dataset.home}`, tree.scrollTop));

if (tree.dataset.ahead) {
  const ask = () => fetch(tree.dataset.ahead, { method: "POST", headers }).catch(() => null);
  window.addEventListener("load", ask);
}

box.value = sessionStorage.getItem(`search ${tree.dataset.home}`) ?? "";
onEachDrawing(arrange);
onEachDrawing(search);
tree.scrollTop = Number(sessionStorage.getItem(`scroll ${tree.dataset.home}`));
tree.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
