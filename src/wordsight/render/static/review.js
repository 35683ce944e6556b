import { byId, request } from "./request.js";
import { Rows } from "./rows.js";

const review = byId("dock").dataset.review;
const cards = byId("cards");
const rows = new Rows(loadCards, () => {
  rows.visible.forEach(showState);
  select(0);
  showImages();
});
const unsaved = new Map(); // row -> { answer, error }, until the server has written it
let saving = Promise.resolve(); // one at a time, so that the last key pressed wins
let current = 0;
let folder = new Map();

async function loadCards(wanted) {
  const query = new URLSearchParams(wanted.map((row) => ["rows", row.number]));
  try {
    return (await request("GET", `/review/${review}/cards?${query}`)).html;
  } catch (error) {
    complain(`The rows cannot be shown: ${error.message}`);
    return null;
  }
}

function select(place) {
  cards.querySelector(".current")?.classList.remove("current");
  current = place;
  cards.children[place]?.classList.add("current");
}

async function move(step) {
  const page = rows.page + step;
  if (rows.visible[current + step]) select(current + step);
  else if (page >= 0 && page < rows.pages) {
    await rows.show(page);
    if (rows.page === page && step < 0) select(rows.visible.length - 1);
  }
  document.activeElement.blur();
  cards.children[current]?.scrollIntoView({ block: "start" });
}

// A null answer takes the row out of the table.
function save(row, answer) {
  const attempt = { answer };
  unsaved.set(row, attempt);
  showState(row);
  saving = saving.then(async () => {
    const address = `/api/reviews/${review}/rows/${row.number}/answer`;
    try {
      if (answer === null) await request("DELETE", address);
      row.saved = answer && (await request("PUT", address, { answer })).answer;
      if (unsaved.get(row) === attempt) unsaved.delete(row);
    } catch (error) {
      attempt.error = error.message;
    }
    showState(row);
    showTotals();
  });
}

function showState(row) {
  const card = cards.children[rows.visible.indexOf(row)];
  const output = card?.querySelector("output");
  if (!output) return;
  const attempt = unsaved.get(row);
  if (attempt) output.textContent = attempt.error ? `Not saved: ${attempt.error}` : "Saving…";
  else output.textContent = row.saved ? `✓ Saved “${row.saved}”` : "";
  output.classList.toggle("bad", Boolean(attempt?.error));
  card.querySelector("[data-undo]").hidden = !(row.saved || attempt);
}

function showTotals() {
  byId("saved").textContent = rows.all.filter((row) => row.saved).length;
  const failed = [...unsaved].filter(([, attempt]) => attempt.error);
  const [row, attempt] = failed[0] ?? [];
  complain(row && `${failed.length} not saved. Row ${row.number}: ${attempt.error}`);
}

function complain(text) {
  byId("problem").hidden = !text;
  byId("problem").firstChild.textContent = text;
}

// Shows a file from the chosen folder only if it is, byte for byte, what the models saw.
async function showImages() {
  for (const figure of cards.querySelectorAll("figure[data-sha256]:not(:has(img))")) {
    for (const file of folder.get(figure.dataset.path.split(/[\\/]/).pop()) ?? []) {
      const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", await file.arrayBuffer()));
      const hex = [...digest].map((byte) => byte.toString(16).padStart(2, "0")).join("");
      if (hex !== figure.dataset.sha256) continue;
      const image = Object.assign(new Image(), { src: URL.createObjectURL(file), alt: file.name });
      image.onload = () => URL.revokeObjectURL(image.src);
      figure.replaceChildren(image);
    }
  }
}

function rowOf(element) {
  select([...cards.children].indexOf(element.closest(".ws-card")));
  return rows.visible[current];
}

cards.addEventListener("click", ({ target }) => {
  if (!target.closest(".ws-card")) return;
  const row = rowOf(target);
  if ("undo" in target.dataset) save(row, null);
  if ("pick" in target.dataset) {
    save(row, target.dataset.pick);
    move(1);
  }
});
cards.addEventListener("submit", (event) => {
  event.preventDefault();
  save(rowOf(event.target), event.target.elements.answer.value);
  move(1);
});
document.addEventListener("keydown", (event) => {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const filtered = key === "Enter" && event.target.matches("#filters input");
  if (key === "Escape" || filtered) return event.target.blur();
  const typing = event.target.matches("input, select, textarea");
  const pressing = key === "Enter" && event.target.matches("button, a, summary");
  if (typing || pressing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (cards.ariaBusy === "true") return; // never answer for a card that is not on show yet
  const card = cards.children[current];
  const button = card?.querySelector(`button[data-key="${CSS.escape(key)}"]:not([hidden])`);
  if (key === "j" || key === "k") move(key === "j" ? 1 : -1);
  else if (key === "e") card?.querySelector("[name=answer]")?.focus();
  else if (key === "/") byId("filters").elements.search.focus();
  else if (button && !event.repeat) button.click();
  else return;
  event.preventDefault();
});
byId("retry").addEventListener("click", () => {
  for (const [row, { answer, error }] of [...unsaved]) if (error) save(row, answer);
  if (unsaved.size) return;
  complain("");
  rows.filter();
});
byId("folder")?.addEventListener("change", ({ target }) => {
  folder = Map.groupBy(target.files, (file) => file.name);
  target.blur();
  showImages();
});
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

showTotals();
rows.filter();
