// An activity run's input and output are fetched when its row is opened, and again as it goes on.

const loading = new WeakSet();
const shownState = new WeakMap();

async function load(row) {
  const { documents, state } = row.dataset;
  if (loading.has(row) || (shownState.get(row) === state && state !== "InProgress")) return;
  loading.add(row);
  const response = await fetch(documents, { headers: { "HX-Request": "true" } }).catch(() => null);
  if (response?.ok) {
    const panel = row.querySelector(".documents");
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (page.body.textContent !== panel.textContent) panel.replaceChildren(...page.body.childNodes);
    shownState.set(row, state);
  }
  loading.delete(row);
}

function loadOpenRows() {
  document.querySelectorAll("[data-documents][open]").forEach(load);
}

loadOpenRows();
document.addEventListener("toggle", loadOpenRows, { capture: true });
document.addEventListener("htmx:after:swap", loadOpenRows);
