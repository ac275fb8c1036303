// Completes the names of columns, parameters and functions in a data flow's expression controls.

import { design, part } from "./parts.js";

const MOST = 10;
const TEXTS_AND_BRACED_NAMES = /'(?:\\.|[^'\\])*'|`[^`]*`|\{(?:\\.|[^}\\])*\}|"(?:\\.|[^"\\])*"/gs;

const list = Object.assign(document.createElement("ul"), { id: "completions", className: "completions", popover: "manual" });
list.role = "listbox";
list.ariaLabel = "Completions";
design.after(list);

/** The control, where its word starts, what it could be, and which of those is marked. */
let open = null;

function wordBefore(control) {
  const before = control.value.slice(0, control.selectionStart);
  const rest = before.replace(TEXTS_AND_BRACED_NAMES, " ");
  return /^[^{]*['`]/.test(rest) ? null : rest.match(/(?:[\p{L}\p{N}_$@#]*\{[^}]*|[\p{L}\p{N}_$@#]*)$/u)[0];
}

function matching(word) {
  const wanted = word.toLowerCase();
  const rank = ([label, text]) => {
    if (text.toLowerCase().startsWith(wanted) || label.toLowerCase().startsWith(wanted.replace(/^\{/, ""))) return 0;
    return wanted.length > 1 && text.toLowerCase().includes(wanted) ? 1 : 2;
  };
  const words = JSON.parse(part("canvas").dataset.words);
  return words.filter((each) => rank(each) < 2).sort((a, b) => rank(a) - rank(b)).slice(0, MOST);
}

function close() {
  open?.control.removeAttribute("aria-activedescendant");
  open?.control.removeAttribute("aria-controls");
  open = null;
  list.hidePopover();
}

function mark(index) {
  open.marked = (index + open.words.length) % open.words.length;
  [...list.children].forEach((item, at) => (item.ariaSelected = String(at === open.marked)));
  open.control.setAttribute("aria-activedescendant", list.children[open.marked].id);
}

function offer(control, { isAsked }) {
  close();
  const word = wordBefore(control);
  if (word === null || /^\d/.test(word) || !(word || isAsked)) return;
  const words = matching(word);
  if (!words.length || (!isAsked && words.some(([, text]) => text === word))) return;
  open = { control, words, from: control.selectionStart - word.length };
  list.replaceChildren(...words.map(([, text, detail], at) => {
    const item = Object.assign(document.createElement("li"), { id: `completion-${at}`, role: "option" });
    item.append(text, Object.assign(document.createElement("span"), { textContent: detail }));
    return item;
  }));
  list.showPopover();
  const { left, top, bottom } = control.getBoundingClientRect();
  const fitsBelow = bottom + list.offsetHeight < innerHeight;
  list.style.left = `${Math.min(left, innerWidth - list.offsetWidth)}px`;
  list.style.top = `${fitsBelow ? bottom + 2 : Math.max(0, top - list.offsetHeight - 2)}px`;
  control.setAttribute("aria-controls", list.id);
  mark(0);
}

function accept(index) {
  const { control, from } = open;
  const [, text, , back] = open.words[index];
  const hasBrackets = text.endsWith("()") && control.value[control.selectionStart] === "(";
  control.setRangeText(hasBrackets ? text.slice(0, -2) : text, from, control.selectionStart, "end");
  const caret = control.selectionStart - (hasBrackets ? 0 : back);
  control.setSelectionRange(caret, caret);
  control.dispatchEvent(new Event("input", { bubbles: true }));
  close();
}

design.addEventListener("input", ({ target, isTrusted }) => {
  if (isTrusted && "completes" in target.dataset) offer(target, { isAsked: false });
});

design.addEventListener(
  "keydown",
  (event) => {
    if (!("completes" in event.target.dataset) || event.isComposing) return;
    const keys = open
      ? { ArrowDown: () => mark(open.marked + 1), ArrowUp: () => mark(open.marked - 1), Enter: () => accept(open.marked), Escape: close }
      : {};
    const act = event.ctrlKey && event.key === " " ? () => offer(event.target, { isAsked: true }) : keys[event.key];
    if (!act) return ["ArrowLeft", "ArrowRight", "Home", "End"].includes(event.key) && close();
    event.preventDefault();
    event.stopPropagation();
    act();
  },
  { capture: true },
);

// The control keeps the focus, or it would send half an expression.
list.addEventListener("mousedown", (event) => event.preventDefault());
list.addEventListener("click", ({ target }) => target.closest("li") && accept([...list.children].indexOf(target.closest("li"))));
for (const name of ["focusout", "pointerdown", "wheel"]) design.addEventListener(name, close, { passive: true });
