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
    editor.rebase(theirs, tag);
    if (settles !== "theirs") editor.replace(mine);
    await send(settles === "both" ? { op: "merge", base, theirs } : null);
    document.getElementById("save").click();
  });
}

document.addEventListener("click", ({ target }) => target.id === "compare" && compare());
document.addEventListener("htmx:after:swap", ({ detail }) => {
  if (detail.ctx?.target?.id === "workspace") compare();
});
