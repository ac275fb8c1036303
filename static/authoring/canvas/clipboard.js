// Activities travel as JSON text, so they can also be pasted from, and into, any editor.

import { send, settled, tell } from "../desk.js";
import { isEditable, part } from "./parts.js";

const STORED = "copied activities";
const MASK = "**********";

// A page on plain HTTP may not write to the system's clipboard, and a button may not read it unasked.
// So the text is in local storage too. The server has masked its secrets.
export async function copy() {
  await settled();
  const { clip } = part("canvas").dataset;
  if (!clip) return;
  localStorage.setItem(STORED, clip);
  await navigator.clipboard?.writeText(clip).catch(() => null);
}

export async function paste(text = localStorage.getItem(STORED) ?? "") {
  const answer = await send({ op: "paste-activities", text });
  tellOfSecrets(answer, "pasted");
}

export async function duplicate() {
  tellOfSecrets(await send({ op: "duplicate-activities" }), "duplicated");
}

function tellOfSecrets(answer, how) {
  if (answer?.change?.insert.includes(MASK)) tell(`Secrets are not copied. Type them again in what you ${how}.`);
}

document.addEventListener("paste", (event) => {
  if (!document.activeElement.closest("#stage") || !isEditable()) return;
  event.preventDefault();
  const text = event.clipboardData.getData("text/plain");
  paste(navigator.clipboard || /^\s*[[{]/.test(text) ? text || undefined : undefined);
});
