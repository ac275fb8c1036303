// A tab for each open resource. A tab is a link: json-editor.js brings back what was not saved.

import { forgetEdit, home, isSamePath, onEachDrawing, recall, remember, resourceAt, unsavedPaths } from "./kept.js";

const MOST_SAVED_TABS = 15;

const strip = document.getElementById("open-tabs");
const editor = document.getElementById("editor");
const selection = document.getElementById("selection");
let here = location.pathname;

export function labelOf(path) {
  const { kind, name } = resourceAt(path);
  if (kind === "globalParameters") return "Global parameters";
  return name || `New ${kind.replace("dataflow", "data flow").replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)}`;
}

function linksInTree() {
  const links = [...document.querySelectorAll("#tree .items a")];
  return new Map(links.map((link) => [decodeURIComponent(link.pathname).toLowerCase(), link]));
}

/** Tabs follow a rename, and close on what is gone, unless it holds unsaved edits. */
function draw() {
  const inTree = linksInTree();
  const linkTo = (path) => inTree.get(decodeURIComponent(path).toLowerCase());
  const unsaved = unsavedPaths();
  const listed = recall("tabs", []).map((path) => (path === here ? location.pathname : path));
  here = location.pathname;
  const paths = [...listed, ...unsaved, ...(editor ? [here] : [])]
    .filter((path, index, all) => all.findIndex((other) => isSamePath(path, other)) === index)
    .filter((path) => linkTo(path) || unsaved.includes(path) || (editor && path === here));
  const closable = paths.filter((path) => !unsaved.includes(path) && !isSamePath(path, here));
  const closed = closable.slice(0, Math.max(closable.length - MOST_SAVED_TABS, 0));
  const open = paths.filter((path) => !closed.includes(path));
  remember("tabs", open);
  const isUnsaved = (path) => unsaved.some((other) => isSamePath(path, other));
  strip.replaceChildren(...open.map((path) => tabFor(path, linkTo(path), isUnsaved(path))));
  strip.hidden = !open.length;
  strip.querySelector("[aria-current]")?.parentElement.scrollIntoView({ inline: "nearest", block: "nearest" });
  for (const link of document.querySelectorAll("#tree [data-unsaved]")) delete link.dataset.unsaved;
  for (const path of unsaved) linkTo(path)?.setAttribute("data-unsaved", "");
}

function tabFor(path, inTree, isUnsaved) {
  const tab = document.getElementById("open-tab").content.firstElementChild.cloneNode(true);
  const [link, closer] = tab.children;
  link.href = path;
  link.title = link.firstElementChild.textContent = labelOf(path);
  link.lastElementChild.hidden = !isUnsaved;
  if (inTree) link.prepend(inTree.firstElementChild.cloneNode(true));
  if (isSamePath(path, here)) link.ariaCurrent = "page";
  closer.ariaLabel = `Close ${labelOf(path)}`;
  closer.addEventListener("click", () => close(path));
  return tab;
}

async function close(path) {
  const isHere = editor && isSamePath(path, here);
  if (isHere) await (await import("./desk.js")).settled();
  const edits = unsavedPaths().filter((other) => isSamePath(path, other));
  if (edits.length && !confirm(`Close ${labelOf(path)}, and drop its unsaved edits?`)) return;
  edits.forEach(forgetEdit);
  const before = recall("tabs", []);
  const rest = before.filter((other) => other !== path);
  remember("tabs", rest);
  if (isHere) {
    editor.abandon();
    location.assign(rest[Math.min(before.indexOf(path), rest.length - 1)] ?? home);
  } else {
    draw();
    strip.querySelector("a")?.focus();
  }
}

/** What the forms have renamed is kept with the unsaved text, so that Save can follow it later. */
function keepRenames() {
  const { origins, origins_tag } = JSON.parse(selection.value || "{}");
  const unsaved = unsavedPaths();
  const all = Object.entries({ ...recall("renames", {}), [here]: { origins, origins_tag } });
  remember("renames", Object.fromEntries(all.filter(([path]) => unsaved.includes(path))));
}

if (editor && unsavedPaths().includes(here)) {
  selection.value = JSON.stringify({ ...JSON.parse(selection.value || "{}"), ...recall("renames", {})[here] });
}

let wasUnsaved = unsavedPaths().join();
function followEdits() {
  if (editor) keepRenames();
  if (wasUnsaved !== (wasUnsaved = unsavedPaths().join())) draw();
}

document.addEventListener("desk:drawn", followEdits);
editor?.addEventListener("edited", followEdits);
window.addEventListener("storage", followEdits);
onEachDrawing(draw);
