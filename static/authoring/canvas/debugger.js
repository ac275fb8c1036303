// The pane that follows a debug run. It colours the canvas, and sends Continue, Step and the rest.

import { post, selection, send, settled, tell } from "../desk.js";
import "./breakpoints.js";
import { boxes, design, isActivity, part } from "./parts.js";

const MILLISECONDS_WHILE_RUNNING = 250;
const MILLISECONDS_WHILE_PAUSED = 1000;

const pane = part("debugger");
const storageKey = () => `debug run ${location.pathname}`;
const shownRun = () => pane.firstElementChild?.dataset ?? {};

let watched = null;
let timer = 0;
let asked = 0;

function look() {
  const { chosen = [] } = selection();
  const containers = JSON.parse(part("canvas")?.dataset.containers ?? "[]");
  return JSON.stringify({ containers, chosen: chosen.length === 1 ? chosen[0] : "", iterations: watched.iterations });
}

function colour() {
  const states = new Map(Object.entries(JSON.parse(shownRun().states ?? "{}")));
  for (const box of boxes().filter(isActivity)) {
    const [state, words] = states.get(box.dataset.name) ?? [];
    if (words) box.dataset.state = state;
    else delete box.dataset.state;
    box.querySelector(".outcome").textContent = words ?? "";
  }
}

async function show(html) {
  pane.hidden = false;
  await htmx.swap({ text: html, target: pane, swap: "innerMorph", sourceElement: pane });
  if (!watched) return close();
  for (const input of pane.querySelectorAll("input:not(:focus)")) input.value = input.defaultValue;
  colour();
  sessionStorage.setItem(storageKey(), JSON.stringify(watched));
  const pauses = [...pane.querySelectorAll("[data-goes-to]")];
  if ("live" in shownRun()) refreshIn(pauses.length ? MILLISECONDS_WHILE_PAUSED : MILLISECONDS_WHILE_RUNNING);
  // Once for each Debug, Step or Continue, and never from under someone who is filling in a form.
  if (watched.awaitsPause && pauses.length && !document.activeElement.closest("#panel, json-editor, dialog")) {
    watched.awaitsPause = false;
    goTo(pauses.find(({ id }) => !watched.passed?.includes(id)) ?? pauses[0]);
  }
}

function refreshIn(milliseconds) {
  clearTimeout(timer);
  timer = setTimeout(refresh, milliseconds);
}

async function refresh() {
  if (!watched) return;
  if (document.hidden) return refreshIn(MILLISECONDS_WHILE_PAUSED);
  const turn = ++asked;
  const query = new URLSearchParams({ look: look(), alone: watched.alone ?? "" });
  const response = await fetch(`${watched.url}?${query}`, { headers: { "HX-Request": "true" } }).catch(() => null);
  const html = await response?.text().catch(() => null);
  if (turn !== asked || !watched) return;
  if (response?.ok && html) await show(html);
  else if (response?.status === 404) close();
  else refreshIn(MILLISECONDS_WHILE_PAUSED);
}

function close() {
  watched = null;
  sessionStorage.removeItem(storageKey());
  pane.hidden = true;
  pane.replaceChildren();
  colour();
}

function goTo({ dataset }) {
  watched.iterations = JSON.parse(dataset.iterations);
  send({ op: "go-to-activity", name: dataset.goesTo });
}

/** The page brings a run's first status with it. */
function adopt() {
  const started = part("debug-started");
  if (!started) return false;
  started.remove();
  asked += 1;
  watched = { url: started.content.firstElementChild.dataset.url, iterations: {}, awaitsPause: true };
  show(started.innerHTML).then(() => refreshIn(0));
  return true;
}

async function resume({ id, dataset, ariaDisabled }) {
  if (ariaDisabled === "true") return;
  const passed = [...pane.querySelectorAll("[data-goes-to]")].map((each) => each.id);
  await post(dataset.resumes, { attempts: dataset.attempts, ...(id === "step" && { steps: "yes" }) });
  Object.assign(watched, { awaitsPause: true, passed, alone: null });
  refresh();
}

async function runAlone({ dataset }) {
  await settled();
  const isUnsaved = () => part("editor").matches(":state(unsaved)");
  if (isUnsaved()) await htmx.ajax("POST", part("save").getAttribute("hx-post"), { source: part("save") });
  // Then the page says why it was not saved.
  if (isUnsaved()) return;
  const answer = await (await post(dataset.url, { look: look() }))?.json();
  if (answer?.refusal) tell(answer.refusal);
  watched.alone = answer?.alone;
  refresh();
}

async function keep({ dataset: { keeps, ...fields } }) {
  const answer = await (await post(keeps, fields))?.json();
  if (answer) tell(answer.refusal);
  if (answer?.file) pane.querySelector(".kept").textContent = `Saved ${answer.file}`;
  refresh();
}

pane.addEventListener("click", async ({ target }) => {
  const button = target.closest("button");
  if (button?.id === "close-pane") close();
  else if (button?.id === "run-alone") runAlone(button);
  else if (button?.dataset.keeps) keep(button);
  else if (button?.dataset.goesTo) goTo(button);
  else if (button?.dataset.resumes) resume(button);
  else if (button?.dataset.cancels) post(button.dataset.cancels).then(refresh);
});

pane.addEventListener("input", ({ target }) => {
  if (!target.validity.valid || !target.value) return;
  watched.iterations = { ...watched.iterations, [target.dataset.loop]: target.valueAsNumber };
  refresh();
});

document.addEventListener("keydown", (event) => {
  const button = part({ F8: "continue", F10: "step" }[event.key]);
  if (!button) return;
  event.preventDefault();
  resume(button);
});

design.addEventListener("desk:drawn", () => {
  colour();
  refreshIn(0);
});

design.addEventListener("canvas:breakpoints", () => {
  if (shownRun().breakpoints) post(shownRun().breakpoints);
});

document.addEventListener("htmx:after:swap", adopt);

if (!adopt()) {
  watched = JSON.parse(sessionStorage.getItem(storageKey()));
  refresh();
}
