// After a Save that was refused because someone else saved first.

import { openDialog, send } from "./desk.js";

const editor = document.getElementById("editor");

async function compare() {
  const url = document.getElementById("compare")?.dataset.url;
  const base = editor.base;
  const dialog = url && (await openDialog(url, { base }));
  dialog?.addEventListener("click", async ({ target }) => {
    const { settles } = target.dataset;
    if (!settles) return;
    const { theirs, tag } = dialog.dataset;
    const mine = editor.text;
    // Both sides go through the history, so that neither is lost.
    editor.replace(theirs);
    if (settles !== "theirs") editor.replace(mine);
    const answer = await send(settles === "both" ? { op: "merge", base, theirs } : null);
    // Unmerged, it would write over theirs.
    if (settles === "both" && (!answer || answer.refusal)) return;
    editor.rebase(theirs, tag);
    document.getElementById("save").click();
  });
}

document.addEventListener("click", ({ target }) => target.id === "compare" && compare());
document.addEventListener("htmx:after:swap", ({ detail }) => {
  if (detail.ctx?.target?.id === "workspace") compare();
});
