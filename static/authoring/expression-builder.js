// The dialog that a form's ƒx button opens: completion, and the value as it is typed.

import * as cm from "../vendor/codemirror.js";
import { openDialog, post, send } from "./desk.js";

function insert(view, text, back, from, to) {
  const anchor = from + text.length - back;
  view.dispatch({ changes: { from, to, insert: text }, selection: { anchor }, userEvent: "input.complete" });
}

function completer(ask, url) {
  return async ({ state, pos, explicit, matchBefore }) => {
    const before = state.sliceDoc(0, pos);
    if (!explicit && !/[\w.@']$/.test(before)) return null;
    const answer = await ask(url, before);
    if (!answer?.options.length) return null;
    const options = answer.options.map(({ label, text, detail, back }) => ({
      label: text.endsWith("()") ? label : text,
      detail: text.endsWith("()") ? detail.slice(label.length) : "",
      apply: (view, _, from, to) => insert(view, text, Number(back), from, to),
    }));
    return { from: answer.from, options, validFor: /^\w*$/ };
  };
}

function build(dialog) {
  const { path, mark, valueUrl, completionsUrl } = dialog.dataset;
  const output = dialog.querySelector("output");
  const ask = async (url, expression) => (await post(url, { path, expression }))?.json();

  async function showValue(view) {
    const text = view.state.doc.toString();
    const answer = (await ask(valueUrl, text)) ?? {};
    if (text !== view.state.doc.toString()) return [];
    output.textContent = answer.value ?? answer.error ?? answer.note ?? "";
    output.className = answer.error ? "error" : answer.note ? "hint" : "";
    dialog.querySelector(".kind").textContent = answer.kind ? `${answer.kind},` : "";
    const from = Math.min(answer.at, text.length);
    const to = Math.min(from + 1, text.length);
    return answer.error ? [{ from, to, severity: "error", message: answer.error }] : [];
  }

  const source = dialog.querySelector(".source");
  const view = new cm.EditorView({
    parent: source,
    doc: source.dataset.text,
    selection: { anchor: source.dataset.text.length },
    extensions: [
      cm.EditorView.cspNonce.of(document.getElementById("editor").dataset.nonce),
      cm.EditorView.contentAttributes.of({ "aria-label": "Expression" }),
      cm.EditorView.lineWrapping,
      cm.history(),
      cm.bracketMatching(),
      cm.closeBrackets(),
      cm.autocompletion({ override: [completer(ask, completionsUrl)], icons: false }),
      cm.linter(showValue, { delay: 150 }),
      cm.keymap.of([...cm.closeBracketsKeymap, ...cm.defaultKeymap, ...cm.historyKeymap]),
    ],
  });
  view.focus();

  dialog.addEventListener("click", ({ target }) => {
    if (target.dataset.applies) {
      send({ ...JSON.parse(target.dataset.applies), value: view.state.doc.toString() });
    } else if (target.matches(".offers button")) {
      const { from, to } = view.state.selection.main;
      const { text, back } = target.dataset;
      const whole = view.state.doc.toString();
      // Plain text is kept, with the value put into it.
      const isInText = mark === "@" && whole && !/^@(?!\{)/.test(whole) && !/@\{[^}]*$/.test(whole.slice(0, from));
      const inserted = isInText ? `@{${text}}` : (whole ? "" : mark) + text;
      insert(view, inserted, Number(back) && Number(back) + isInText, from, to);
      view.focus();
    }
  });
  dialog.querySelector("[type=search]").addEventListener("input", ({ target }) => {
    for (const offer of dialog.querySelectorAll(".offers button")) {
      offer.hidden = !offer.dataset.text.toLowerCase().includes(target.value.toLowerCase());
    }
  });
  dialog.addEventListener("close", () => view.destroy());
}

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-expression]");
  const url = document.getElementById("design").dataset.builder;
  const dialog = button && (await openDialog(url, { path: button.dataset.expression }));
  if (dialog) build(dialog);
});
