// The grid's page: what is on show, and what each key and button does.

import { Filters, answerOf, describePair, filtered, isReviewed } from "../filters.js";
import { byId, counted, make, say, thousands } from "../page.js";
import { request } from "../request.js";
import { buildTile, drawAudit, drawCounts, drawOffers, paintTile } from "./drawing.js";
import { Folder } from "./folder.js";
import { listenToKeys } from "./keys.js";
import { Saver } from "./saving.js";
import { Tiles } from "./tiles.js";

const NUMBER_KEYS = 10;
const AUDIT_ROWS = 100;

const { review } = byId("workspace").dataset;
const folder = byId("folder") && new Folder(review);
let run = { rows: [], labels: [] }; // of one variable, as the server lists it
let steps = Promise.resolve();
let auditUnfinished = false;
let cardShown = null;

const filters = new Filters(byId("filters"), () => inTurn(showRows));
const tiles = new Tiles(byId("tiles"), {
  build: (row) => buildTile(row, loadImage),
  paint: (tile, row) => paintTile(tile, row, run.labels, isHidden(row)),
  onMove: showChoice,
});
const saver = new Saver(review, {
  onAnswers: useAnswers,
  onRefused: (error) => notify(error.message, "bad"),
  onState(failure) {
    const count = saver.waiting.reduce((sum, action) => sum + action.changes.length, 0);
    say(byId("unsaved"), failure ? `${counted(count, "answer")} not saved yet: ${failure.message}. Trying again…` : "");
    byId("saving").textContent = count ? "Saving to" : "Saved in";
    byId("undo").disabled = !saver.done.length;
  },
});

// Each step waits for those before it, so a key that is pressed while rows load is not lost.
function inTurn(step) {
  steps = steps.then(step).catch((error) => notify(error.message, "bad"));
}

function notify(text, kind = "") {
  say(byId("message").firstElementChild, text);
  Object.assign(byId("message"), { hidden: !text, className: `notice ${kind}` });
}

async function showRows({ reload = false } = {}) {
  const { variable, search } = filters.values;
  if (reload || run.variable !== variable) {
    await saver.settled();
    run = { variable, ...(await request("GET", `/review/${review}/rows?${new URLSearchParams({ variable })}`)) };
    run.byNumber = new Map(run.rows.map((row) => [row.number, row]));
    say(byId("question"), run.question === variable ? "" : run.question);
    byId("known").replaceChildren(...run.labels.map((label) => new Option(label)));
    byId("learning").hidden = !run.labels.length;
    byId("forget").hidden = !run.rows.some((row) => row.learned);
    cardShown = null;
  }
  const query = new URLSearchParams({ variable, words: search });
  const found = search.trim() && new Set(await request("GET", `/review/${review}/search?${query}`));
  const rows = filtered(run.rows, filters.values, (row) => !found || found.has(row.number));
  byId("tally").textContent = `${thousands(rows.length)} of ${counted(run.total, "row")}${describePair(filters.values.pair)}`;
  byId("clear").hidden = rows.length === run.rows.length;
  byId("nothing").hidden = rows.length > 0;
  byId("tiles").dataset.size = filters.values.size;
  tiles.show(rows, rows.findIndex((row) => !isReviewed(row)));
  showCounts();
}

function showCounts() {
  drawCounts(run.rows, run.labels, filters.values.answer);
  auditUnfinished = drawAudit(run.rows, run.outdated);
}

// In the audit, the model's answer would sway the person who checks it.
function isHidden(row) {
  return filters.form.elements.show.value === "audit" && !isReviewed(row) && !row.likely;
}

function offers() {
  const row = tiles.chosen[0];
  const choices = row?.choices ?? run.labels;
  if (choices.length > NUMBER_KEYS) return row?.likely ?? [];
  return choices.length || !row ? choices : [...(row.likely ?? []), ""];
}

function showChoice() {
  const [row, count] = [tiles.current, tiles.selected.size];
  const about = row ? [row.name, row.question, row.text, row.error, ...(row.warnings ?? [])] : [];
  byId("choice").textContent = count ? `${thousands(count)} selected` : about.filter(Boolean).join(" · ");
  byId("workspace").classList.toggle("selecting", count > 0);
  drawOffers(offers(), run.labels);
  showCard();
}

// With `describe`, a model is asked for the words that the answer did without.
async function showCard({ describe = false } = {}) {
  const row = tiles.current;
  const wanted = row && `${row.number} ${row.saved}`;
  if (byId("why").hidden || (wanted === cardShown && !describe)) return;
  cardShown = wanted;
  await saver.settled();
  const address = `/review/${review}/cards/${row?.number}`;
  const asked = describe ? request("POST", address) : row && request("GET", address).catch(() => null);
  const { html, wordless } = (await asked) ?? {};
  if (wanted !== cardShown) return;
  byId("describe").hidden = !wordless || isHidden(row);
  byId("card").innerHTML = html ?? "";
  byId("card").classList.toggle("blind", Boolean(row) && isHidden(row));
  byId("card").querySelectorAll("figure").forEach(async (figure, place) => {
    const src = await folder?.preview(row.number, place, 640).catch(() => null);
    if (src) figure.replaceChildren(make("img", { src, alt: row.name }));
  });
}

async function loadImage(image, row, place) {
  const address = `/review/${review}/images/${row.number}/${place}`;
  image.src = folder ? await folder.preview(row.number, place) : address;
  await new Promise((resolve) => image.addEventListener("error", resolve));
  if (image.src) await request("GET", address); // throws the reason
}

function useAnswers(answers) {
  for (const row of run.rows) row.saved = answers[row.number];
  tiles.draw();
  showCounts();
  showCard();
}

function apply(changes) {
  for (const { number, answer } of changes) {
    if (run.byNumber.has(number)) run.byNumber.get(number).saved = answer ?? undefined;
  }
  showCounts();
}

// `answerFor` gives each chosen row its answer. The cursor goes on to the next unreviewed row.
function answer(answerFor) {
  const { chosen, rows } = tiles;
  if (!chosen.length) return;
  const answered = chosen.filter((row) => answerFor(row) !== undefined);
  notify(answered.length < chosen.length ? `${counted(chosen.length - answered.length, "row")} had no answer to accept: give a label` : "");
  if (!answered.length) return;
  const changes = answered
    .map((row) => ({ number: row.number, answer: answerFor(row), was: row.saved ?? null }))
    .filter((change) => change.answer !== change.was);
  if (changes.length) saver.save({ variable: run.variable, changes });
  apply(changes);
  const done = new Set(answered);
  const first = rows.findIndex((row) => done.has(row));
  const next = rows.findIndex((row, place) => place > first && !isReviewed(row));
  tiles.selected.clear();
  tiles.moveTo(next < 0 ? rows.findLastIndex((row) => done.has(row)) + 1 : next, { toTop: chosen.length > 1 });
}

function accept() {
  const isOpen = (row) => !(run.labels.length || row.choices || row.error);
  answer((row) => (isHidden(row) ? undefined : (answerOf(row) ?? (isOpen(row) ? "" : undefined))));
}

function answerTyped(typed) {
  const choices = tiles.chosen[0]?.choices ?? run.labels;
  const starting = choices.filter((each) => each.toLowerCase().startsWith(typed.toLowerCase()));
  const exact = starting.find((each) => each === typed) ?? starting.find((each) => each.length === typed.length);
  const label = choices.length ? (exact ?? (starting.length === 1 && starting[0])) : typed;
  if (!label) throw new Error(`“${typed}” is not one of the labels`);
  answer(() => label);
}

async function undo() {
  const action = saver.undo();
  notify(action ? "" : "there is nothing to undo");
  if (!action) return;
  if (action.variable !== run.variable) {
    filters.set({ variable: action.variable, answer: "" });
    await showRows();
  }
  apply(action.changes);
  const numbers = new Set(action.changes.map((change) => change.number));
  const place = tiles.rows.findIndex((row) => numbers.has(row.number));
  tiles.selected.clear();
  tiles.moveTo(place < 0 ? tiles.cursor : place);
  if (place < 0) notify(`Undid the answer to ${counted(numbers.size, "row")} that the filters hide.`);
}

// Runs something slow on the server, then fetches the rows anew.
async function change(button, method, route, body) {
  button.ariaBusy = "true";
  try {
    await saver.settled();
    const reply = await request(method, `/api/reviews/${review}/${route}`, body);
    await showRows({ reload: true });
    return reply;
  } finally {
    button.ariaBusy = "false";
  }
}

async function learn() {
  const { variable, byNumber: before } = run;
  notify("learning…");
  const { changed, summary } = await change(byId("learn"), "POST", "learned", { variable });
  for (const row of run.rows) row.former = before.get(row.number)?.learned;
  filters.clear({ show: changed ? "learned" : "all" });
  notify(summary);
}

async function forget() {
  await change(byId("forget"), "DELETE", `learned?${new URLSearchParams({ variable: run.variable })}`);
  filters.clear();
  notify("");
}

async function audit() {
  if (!auditUnfinished) await change(byId("audit"), "POST", "audit", { variable: run.variable, rows: AUDIT_ROWS });
  filters.clear({ show: "audit" });
  notify("These rows were drawn at random. Answer them in order, and skip none.");
}

function toggleCard() {
  byId("why").hidden = !byId("why").hidden;
  showCard();
}

// Not awaited: the model may take a while to load, and the review goes on meanwhile.
function describe() {
  byId("describe").ariaBusy = "true";
  showCard({ describe: true })
    .catch((error) => notify(error.message, "bad"))
    .finally(() => (byId("describe").ariaBusy = "false"));
}

const actions = {
  accept,
  undo,
  learn,
  audit,
  explain: toggleCard,
  "close-why": toggleCard,
  describe,
  forget,
  screen: () => tiles.select(tiles.onScreen()),
  none: () => tiles.select([]),
  clear: () => filters.clear(),
  dismiss: () => notify(""),
  pick(place) {
    const label = offers()[place];
    if (label !== undefined) answer(() => label);
  },
};

document.addEventListener("click", ({ target, detail }) => {
  const button = target.closest("button");
  // The second click of a double-click would fall on the next row, which nobody has looked at.
  if (!button || button.type === "submit" && button.form || (detail > 1 && button.closest(".answering"))) return;
  if (button.parentElement.id === "counts") filters.set({ answer: button.value });
  else if (button.parentElement.id === "offers") inTurn(() => answer(() => button.value));
  else inTurn(actions[button.id]);
  if (detail) byId("tiles").focus({ preventScroll: true });
});
byId("tiles").addEventListener("dblclick", () => byId("why").hidden && toggleCard());
byId("typing").addEventListener("submit", (event) => {
  event.preventDefault();
  const typed = byId("typed").value.trim();
  event.target.reset();
  byId("tiles").focus();
  if (typed) inTurn(() => answerTyped(typed));
});
byId("variable").addEventListener("change", () => filters.set({ answer: "" }));
byId("folder")?.addEventListener("change", async ({ target }) => {
  inTurn(async () => {
    const lacking = await folder.choose([...target.files]);
    notify(lacking, "bad");
    byId("uploaded").hidden = !lacking;
    cardShown = null;
    tiles.rebuild();
    byId("tiles").focus();
  });
});
addEventListener("focus", () => saver.refresh());
listenToKeys(tiles, actions, inTurn);

saver.onState();
inTurn(showRows);
byId("tiles").focus();
