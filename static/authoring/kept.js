// What this browser remembers of the Author page, for one person and one factory.

const { person, home, csrf } = document.getElementById("tree").dataset;
const UNSAVED = `unsaved ${person} `;

export const headers = { "X-CSRFToken": csrf, "HX-Request": "true" };
export { home };

export function recall(name, otherwise) {
  return JSON.parse(localStorage.getItem(`${name} ${person} ${home}`)) ?? otherwise;
}

export function remember(name, value) {
  localStorage.setItem(`${name} ${person} ${home}`, JSON.stringify(value));
}

/** The paths of the resources for which json-editor.js keeps an unsaved text. */
export function unsavedPaths() {
  const keys = new Set([...Object.keys(localStorage), ...Object.keys(sessionStorage)]);
  return [...keys].filter((key) => key.startsWith(UNSAVED + home)).map((key) => key.slice(UNSAVED.length));
}

/** Only the browser tab in which it was typed has the text with its secrets. */
export function unsavedEdit(path) {
  const whole = sessionStorage.getItem(UNSAVED + path);
  const edit = JSON.parse(whole ?? localStorage.getItem(UNSAVED + path));
  return edit && { ...edit, isWhole: Boolean(whole) };
}

export function forgetEdit(path) {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(UNSAVED + path);
}

/** A resource that was never saved has no name. */
export function resourceAt(path) {
  const [first, second] = path.slice(home.length).split("/").map(decodeURIComponent);
  return first === "new" ? { kind: second, name: "" } : { kind: first, name: second ?? "" };
}

export function isSamePath(first, second) {
  return decodeURIComponent(first).toLowerCase() === decodeURIComponent(second).toLowerCase();
}

/** Runs now, and whenever the workspace has been drawn again. */
export function onEachDrawing(work) {
  work();
  document.addEventListener("htmx:after:swap", ({ detail }) => {
    // After the editor has heard of it, and the address has followed a rename.
    if (detail.ctx?.target?.id === "workspace") setTimeout(work);
  });
}
