// Take files, follow their jobs, and show what the server found.

import { forget, get, pause, setToken, upload } from "./client.js";
import { addPlayer } from "./player.js";

const AT_ONCE = 3; // Files in flight, so that dropping hundreds does not fill the server's queue.
const [drop, picker, results, announce, unlock] = ["drop", "files", "results", "announce", "unlock"].map((id) =>
  document.getElementById(id),
);
const waiting = [];
const jobs = new Set();
let running = 0;

function startWaiting() {
  while (running < AT_ONCE && waiting.length) {
    running += 1;
    waiting.shift()().finally(() => {
      running -= 1;
      startWaiting();
    });
  }
}

function newToken() {
  unlock.hidden = false;
  unlock.elements.token.focus();
  return new Promise((resolve) => unlock.addEventListener("submit", resolve, { once: true }));
}

async function send(file, signal, show) {
  const limit = Number(drop.dataset.limit);
  if (file.size > limit) throw new Error(`It is larger than the limit of ${(limit / 1e6).toLocaleString()} MB.`);
  for (;;) {
    try {
      return await upload(file, signal, (share) => show("Sending", share));
    } catch (error) {
      if (error.status === 429) {
        show("The server is busy. Waiting for a place");
        await pause(2);
      } else if (error.status === 401 && unlock) {
        show("The access token is missing or wrong. Enter it above");
        await newToken();
      } else throw error;
    }
  }
}

async function check(file, card, signal) {
  const [body, bar, state] = [".body", "progress", ".state"].map((selector) => card.querySelector(selector));
  const show = (text, share) => {
    state.textContent = share ? `${text}: ${Math.floor(100 * share)}%` : `${text}…`;
    if (share) bar.value = share;
    else bar.removeAttribute("value");
  };
  let job;
  try {
    job = await send(file, signal, show);
    jobs.add(job.id);
    while (job.state !== "done") {
      show(job.state === "queued" ? "Waiting for its turn" : "Checking", job.progress);
      await pause(0.25);
      job = await (await get(job.id, signal)).json();
    }
    const [view, report, frames] = await Promise.all([
      get(`${job.id}/view`, signal).then((response) => response.text()),
      get(`${job.id}/report`, signal).then((response) => response.blob()),
      job.result.duration ? get(`${job.id}/frames`, signal).then((response) => response.json()) : [],
    ]);
    body.innerHTML = view; // Made by the report's templates, which escape all that came from the file.
    body.classList.remove("waiting");
    const download = card.querySelector(".download");
    Object.assign(download, { href: URL.createObjectURL(report), download: `${file.name}.report.html`, hidden: false });
    signal.addEventListener("abort", () => URL.revokeObjectURL(download.href));
    if (frames.length) addPlayer(card, file, job.result, frames, signal);
    const declaration = card.querySelector(".declaration")?.textContent ?? "";
    announce.textContent = `${file.name}: ${declaration} ${card.querySelector(".verdict").textContent}`;
  } catch (error) {
    if (signal.aborted) return;
    bar.hidden = true;
    state.className = "state caution";
    state.textContent = `Not checked. ${error instanceof TypeError ? "The server cannot be reached." : error.message}`;
    announce.textContent = `${file.name}: ${state.textContent}`;
  } finally {
    card.querySelector(".remove").textContent = "Remove";
    if (job && jobs.delete(job.id)) forget(job.id);
  }
}

function add(files) {
  const cards = [...files].map((file) => {
    const card = document.getElementById("card").content.firstElementChild.cloneNode(true);
    const cancel = new AbortController();
    card.setAttribute("aria-label", file.name);
    card.querySelector(".name").textContent = file.name;
    card.querySelector(".state").textContent = "Waiting for its turn…";
    card.querySelector(".remove").addEventListener("click", () => {
      cancel.abort();
      (card.nextElementSibling ?? document.getElementById("choose")).focus();
      card.remove();
    });
    waiting.push(() => check(file, card, cancel.signal));
    return card;
  });
  results.prepend(...cards);
  startWaiting();
}

document.getElementById("choose").addEventListener("click", () => picker.click());
picker.addEventListener("change", () => {
  add(picker.files);
  picker.value = "";
});
for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    event.preventDefault();
    drop.classList.toggle("over", kind === "dragover");
    if (kind === "drop") add(event.dataTransfer.files);
  });
}
document.addEventListener("paste", (event) => add(event.clipboardData.files));
unlock?.addEventListener("submit", (event) => {
  event.preventDefault();
  setToken(unlock.elements.token.value.trim());
  unlock.hidden = true;
  document.getElementById("choose").focus();
});
addEventListener("pagehide", () => jobs.forEach(forget));
