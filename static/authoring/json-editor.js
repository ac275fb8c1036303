// <json-editor>: a form field whose text survives every swap of the page around it.
//
// The server sets `data-saved` whenever the draft holds this resource's text. Until then the text
// is also kept in this tab's session storage, so that a reload does not lose it.

import * as cm from "../vendor/codemirror.js";

class JsonEditor extends HTMLElement {
  static formAssociated = true;

  #internals = this.attachInternals();
  #view;
  #saved;
  #sent;
  #storageKey;

  connectedCallback() {
    if (this.#view) return;
    this.#saved = this.dataset.saved;
    this.#storageKey = `unsaved ${location.pathname}`;
    const unsaved = JSON.parse(sessionStorage.getItem(this.#storageKey));
    // With its own tag, so that a change made elsewhere in the meantime is noticed.
    if (unsaved) this.#form.elements.tag.value = unsaved.tag;
    this.#view = new cm.EditorView({
      parent: this,
      doc: unsaved?.text ?? this.#saved ?? this.dataset.starter,
      extensions: this.#extensions(),
    });
    this.#changed();
    this.#listen();
  }

  get #form() {
    return this.#internals.form;
  }

  get #text() {
    return this.#view.state.doc.toString();
  }

  get #isEdited() {
    return this.#text !== (this.#saved ?? this.dataset.starter);
  }

  #extensions() {
    return [
      cm.EditorView.cspNonce.of(this.dataset.nonce),
      cm.EditorView.contentAttributes.of({ "aria-label": "JSON" }),
      cm.EditorView.lineWrapping,
      cm.EditorView.updateListener.of((update) => update.docChanged && this.#changed()),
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
        : cm.linter(() => this.#marks(), { delay: 250 }),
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
    let isLeaving = false;
    document.addEventListener("htmx:before:request", (event) => {
      if (isWorkspace(event)) this.#sent = this.#text;
    });
    document.addEventListener("htmx:after:request", (event) => {
      // Delete and Discard have asked already.
      if (!event.detail.ctx.hx.redirect) return;
      isLeaving = true;
      sessionStorage.removeItem(this.#storageKey);
    });
    document.addEventListener("htmx:after:swap", (event) => {
      if (isWorkspace(event) && "saved" in this.dataset) this.#wasSaved();
    });
    document.addEventListener("keydown", (event) => {
      if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      document.getElementById("save")?.click();
    });
    document.addEventListener("click", ({ target }) => {
      if (!target.closest("#revert") || !confirm("Drop what you typed since the last save?")) return;
      isLeaving = true;
      sessionStorage.removeItem(this.#storageKey);
      location.reload();
    });
    window.addEventListener("beforeunload", (event) => {
      if (this.#isEdited && !isLeaving) event.preventDefault();
    });
  }

  #wasSaved() {
    this.#saved = this.dataset.saved;
    sessionStorage.removeItem(this.#storageKey);
    this.#storageKey = `unsaved ${location.pathname}`;
    // The saved text has masks for its secrets. What was typed since it was sent comes first.
    if (this.#text === this.#sent && this.#text !== this.#saved) {
      const head = Math.min(this.#view.state.selection.main.head, this.#saved.length);
      this.#view.dispatch({
        changes: { from: 0, to: this.#text.length, insert: this.#saved },
        selection: { anchor: head },
      });
    }
    this.#changed();
  }

  #changed() {
    this.#internals.setFormValue(this.#text);
    this.#internals.states[this.#text === this.#saved ? "delete" : "add"]("unsaved");
    if (this.#isEdited) {
      const unsaved = { text: this.#text, tag: this.#form.elements.tag.value };
      sessionStorage.setItem(this.#storageKey, JSON.stringify(unsaved));
    } else {
      sessionStorage.removeItem(this.#storageKey);
    }
  }

  async #marks() {
    const response = await fetch(this.dataset.marks, {
      method: "POST",
      headers: { "X-CSRFToken": this.dataset.csrf, "HX-Request": "true" },
      body: new URLSearchParams(new FormData(this.#form)),
    }).catch(() => null);
    return response?.ok ? (await response.json()).marks : [];
  }
}

customElements.define("json-editor", JsonEditor);
