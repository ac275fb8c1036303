// Sends files one at a time, each as the bare body of a request, so that neither end holds it whole.

const chooser = document.getElementById("chosen-files");
let queue = Promise.resolve();
let waiting = 0;

function enqueue(files) {
  for (const file of files) {
    const row = document.getElementById("upload-row").content.firstElementChild.cloneNode(true);
    const cancel = new AbortController();
    row.querySelector("strong").textContent = file.name;
    row.querySelector("button").addEventListener("click", () => cancel.abort());
    document.getElementById("uploads").append(row);
    waiting += 1;
    queue = queue
      .then(() => upload(file, row.querySelector("progress"), cancel.signal))
      .catch(() => ["bad", "Not uploaded: the connection broke, or the file could not be read."])
      .then(([look, words]) => end(row, look, words));
  }
}

async function upload(file, progress, signal) {
  let url = `${chooser.dataset.url}&name=${encodeURIComponent(file.name)}`;
  const reply = await fetch(url, { headers: { "HX-Request": "true" } });
  const answer = await reply.json().catch(() => null);
  if (!reply.ok) return refusal(reply.status, answer);
  if (answer.isTaken) {
    if (!confirm(`'${file.name}' is there already. Replace it?`)) return ["warning", "Not replaced."];
    url += "&replace";
  }
  if (signal.aborted) return ["warning", "Cancelled."];
  // Only XMLHttpRequest tells how much has been sent.
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("PUT", url);
    request.responseType = "json";
    request.setRequestHeader("X-CSRFToken", chooser.dataset.csrf);
    request.setRequestHeader("HX-Request", "true");
    request.setRequestHeader("Content-Type", "application/octet-stream");
    request.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / total);
    // From here on, the server may keep it whatever the browser does.
    request.upload.onload = () => progress.parentElement.querySelector("button").remove();
    request.onload = () => resolve(request.status === 201 ? ["good", "Uploaded."] : refusal(request.status, request.response));
    request.onabort = () => resolve(["warning", "Cancelled."]);
    request.onerror = reject;
    signal.addEventListener("abort", () => request.abort());
    request.send(file);
  });
}

function refusal(status, answer) {
  const other = status === 401 ? "You are signed out." : `The server answered with status ${status}.`;
  return ["bad", answer?.refusal ?? other];
}

async function end(row, look, words) {
  waiting -= 1;
  if (!waiting) await refreshEntries().catch(() => {});
  row.classList.add(look);
  row.querySelector("span").textContent = words;
  for (const part of row.querySelectorAll("progress, button")) part.remove();
}

async function refreshEntries() {
  const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
  const entries = page.getElementById("entries");
  if (entries) document.getElementById("entries").replaceWith(entries);
  if (entries?.querySelector("table")) document.querySelector("[data-confirm]")?.remove();
}

if (chooser) {
  document.getElementById("upload").addEventListener("click", () => chooser.click());
  chooser.addEventListener("change", () => {
    enqueue([...chooser.files]);
    chooser.value = "";
  });
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop") enqueue([...event.dataTransfer.files]);
    });
  }
  window.addEventListener("beforeunload", (event) => waiting && event.preventDefault());
}
