// <json-editor>: a form field whose text survives every swap of the page around it.
//
// Its history is the only one, so undo and redo cover the canvas and the forms too. The server sets
// `data-saved` whenever the draft holds this resource's text. Until then the text is kept in this
// tab's session storage, and without its secrets in local storage, which outlives the tab.

import * as cm from "../vendor/codemirror.js";
import { jsonHelp } from "./json-help.js";

const fromDesk = cm.Annotation.define();
const shown = cm.Annotation.define();
const wasShown = ({ transactions }) => transactions.some((each) => each.annotation(shown));

class JsonEditor extends HTMLElement {
  static formAssociated = true;

  #internals = this.attachInternals();
  #view;
  #saved;
  #sent;
  #storageKey;
  /** What local storage last held of this window's edits. Another window's are not its to drop. */
  #kept;
  #isLeaving = false;
  isRestored = false;
  /** The saved text that the edits began from. */
  base;

  connectedCallback() {
    if (this.#view) return;
    this.#saved = this.dataset.saved;
    this.#storageKey = this.#keyForNow();
    this.#kept = localStorage.getItem(this.#storageKey);
    const stored = sessionStorage.getItem(this.#storageKey) ?? this.#kept;
    const unsaved = this.hasAttribute("readonly") ? null : JSON.parse(stored);
    // With its own tag, so that a change made elsewhere in the meantime is noticed.
    const isBehind = unsaved && unsaved.text !== this.#saved;
    if (isBehind) this.#form.elements.tag.value = unsaved.tag;
    this.base = (isBehind && unsaved.base) || this.#saved;
    this.isRestored = Boolean(unsaved);
    this.#view = new cm.EditorView({
      parent: this,
      doc: unsaved?.text ?? this.#saved ?? this.dataset.starter,
      extensions: this.#extensions(),
    });
    this.#changed();
    this.#listen();
    const observer = new IntersectionObserver(() => this.#view.dispatch({ annotations: shown.of(true) }));
    observer.observe(this);
  }

  get text() {
    return this.#view.state.doc.toString();
  }

  /** An edit from the canvas or a form, as one step to undo. */
  apply(changes) {
    this.#view.dispatch({ changes, annotations: [fromDesk.of(true), cm.isolateHistory.of("full")] });
  }

  replace(text) {
    this.apply({ from: 0, to: this.text.length, insert: text });
  }

  /** Go on from a text that someone else has saved. */
  rebase(text, tag) {
    this.base = this.#saved = text;
    this.#form.elements.tag.value = tag;
    this.#changed();
  }

  /** The present text, in a form that is safe to keep on disk. */
  keep(text) {
    if (this.#isEdited) localStorage.setItem(this.#storageKey, (this.#kept = this.#asStored(text)));
  }

  /** Drop the unsaved text, as the page is about to be left. */
  abandon() {
    this.#isLeaving = true;
    this.#forget();
  }

  undo() {
    cm.undo(this.#view);
  }

  redo() {
    cm.redo(this.#view);
  }

  #keyForNow() {
    return `unsaved ${this.dataset.person} ${location.pathname}`;
  }

  #asStored(text) {
    return JSON.stringify({ text, base: this.base, tag: this.#form.elements.tag.value });
  }

  #forget() {
    sessionStorage.removeItem(this.#storageKey);
    if (localStorage.getItem(this.#storageKey) === this.#kept) localStorage.removeItem(this.#storageKey);
  }

  get #form() {
    return this.#internals.form;
  }

  get #isEdited() {
    return this.text !== (this.#saved ?? this.dataset.starter);
  }

  #extensions() {
    return [
      cm.EditorView.cspNonce.of(this.dataset.nonce),
      cm.EditorView.contentAttributes.of({ "aria-label": "JSON", tabindex: "0" }),
      cm.EditorView.lineWrapping,
      cm.EditorView.updateListener.of((update) => update.docChanged && this.#edited(update)),
      cm.lintGutter(),
      cm.lineNumbers(),
      cm.foldGutter(),
      cm.highlightActiveLine(),
      cm.highlightSelectionMatches(),
      cm.history(),
      cm.json(),
      cm.syntaxHighlighting(cm.classHighlighter),
      cm.bracketMatching(),
      cm.closeBrackets(),
      cm.indentOnInput(),
      cm.indentUnit.of("    "),
      this.hasAttribute("readonly")
        ? cm.EditorState.readOnly.of(true)
        : [cm.linter(() => this.#marks(), { delay: 250, needsRefresh: wasShown }), jsonHelp((way) => this.#keys(way))],
      cm.keymap.of([
        ...cm.closeBracketsKeymap,
        ...cm.defaultKeymap,
        ...cm.historyKeymap,
        ...cm.searchKeymap,
        cm.indentWithTab,
      ]),
    ];
  }

  #listen() {
    const isWorkspace = (event) => event.detail.ctx?.target?.id === "workspace";
    document.addEventListener("htmx:before:request", (event) => {
      if (isWorkspace(event)) this.#sent = this.text;
    });
    document.addEventListener("htmx:after:request", (event) => {
      // Delete and Discard have asked already.
      if (event.detail.ctx.hx.redirect && "forgets" in event.detail.ctx.sourceElement.dataset) {
        this.#isLeaving = true;
        this.#forget();
      }
    });
    document.addEventListener("htmx:after:swap", (event) => {
      if (isWorkspace(event) && "saved" in this.dataset) this.#wasSaved();
    });
    document.addEventListener("click", ({ target }) => {
      if (!target.closest("#revert") || !confirm("Drop what you typed since the last save?")) return;
      this.#forget();
      this.#isLeaving = true;
      location.reload();
    });
    window.addEventListener("beforeunload", (event) => {
      const isKept = localStorage.getItem(this.#storageKey) === this.#asStored(this.text);
      if (this.#isEdited && !isKept && !this.#isLeaving) event.preventDefault();
    });
  }

  #wasSaved() {
    this.base = this.#saved = this.dataset.saved;
    this.#forget();
    this.#storageKey = this.#keyForNow();
    // The saved text has masks for its secrets. What was typed since it was sent comes first.
    if (this.text === this.#sent && this.text !== this.#saved) {
      const head = Math.min(this.#view.state.selection.main.head, this.#saved.length);
      this.#view.dispatch({
        changes: { from: 0, to: this.text.length, insert: this.#saved },
        selection: { anchor: head },
      });
    }
    this.#changed();
  }

  #edited({ transactions }) {
    this.#changed();
    if (transactions.every((each) => each.annotation(fromDesk))) return;
    const isTyped = transactions.some((each) => each.isUserEvent("input") || each.isUserEvent("delete"));
    this.dispatchEvent(new CustomEvent("edited", { detail: { isTyped } }));
  }

  #changed() {
    this.#internals.setFormValue(this.text);
    const { state } = this.#view;
    const facts = {
      unsaved: this.text !== this.#saved,
      "can-undo": cm.undoDepth(state) > 0,
      "can-redo": cm.redoDepth(state) > 0,
    };
    for (const [name, holds] of Object.entries(facts)) this.#internals.states[holds ? "add" : "delete"](name);
    if (this.#isEdited) sessionStorage.setItem(this.#storageKey, this.#asStored(this.text));
    else this.#forget();
  }

  async #marks() {
    // Showing it again asks for them.
    if (!this.checkVisibility()) return [];
    return (await this.#ask(this.dataset.marks, new FormData(this.#form)))?.marks ?? [];
  }

  async #keys(way) {
    const fields = { kind: this.#form.elements.kind.value, way: JSON.stringify(way) };
    return (await this.#ask(this.dataset.keys, fields))?.keys ?? [];
  }

  async #ask(url, fields) {
    const headers = { "X-CSRFToken": this.dataset.csrf, "HX-Request": "true" };
    const body = new URLSearchParams(fields);
    const response = await fetch(url, { method: "POST", headers, body }).catch(() => null);
    return response?.ok ? response.json() : null;
  }
}

customElements.define("json-editor", JsonEditor);
