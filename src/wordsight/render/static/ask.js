import { byId, request, say } from "./request.js";

const form = byId("ask");
const result = byId("result");
let images = [];
let shown = null; // the card on show: what was sent for it, the reviewer's edits, and its row
let unsaved = false;

function choose(files) {
  if (!files.length) return;
  if (files.length > 2) return say(byId("problem"), "choose one image, or two for a pair");
  images = [...files];
  for (const old of byId("previews").children) URL.revokeObjectURL(old.src);
  byId("previews").replaceChildren(
    ...images.map((file) => Object.assign(new Image(), { src: URL.createObjectURL(file), alt: "" })),
  );
  byId("chosen").textContent = images.map((file) => file.name).join(" and ");
  form.elements.question.focus();
}

function formData(fields) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) {
    for (const each of [value].flat()) if (each) body.append(name, each);
  }
  return body;
}

async function ask(sent, edits = {}) {
  if (result.ariaBusy === "true") return;
  const { question, choices, text, description, ...pictures } = sent;
  const onlyImage = sent.image && !(question || choices || text || description);
  const [address, fields] = onlyImage ? ["describe", pictures] : ["ask", { ...sent, ...edits }];
  result.ariaBusy = "true";
  byId("submit").disabled = true;
  say(byId("problem"), "");
  try {
    const { card, ...row } = await request("POST", `/api/${address}?card=true`, formData(fields));
    const first = sent === shown?.sent ? shown.first : row;
    shown = { sent, edits, row, first };
    result.innerHTML = card;
    say(byId("change"), whatChanged(shown));
  } catch (error) {
    say(byId("problem"), error.message);
  }
  result.ariaBusy = "false";
  byId("submit").disabled = false;
  byId("stage").scrollIntoView({ block: "nearest" });
}

function whatChanged({ first, row, edits }) {
  const before = `“${first.answer}”`;
  if (edits.struck?.length) return `Before your changes, the answer was ${before}.`;
  if (!edits.edited_description) return "";
  return row.answer === first.answer
    ? `Your words leave the answer at ${before}. If that is wrong, the description is not the ` +
        "cause: look at the candidates, or strike one."
    : `Your words changed the answer from ${before} to “${row.answer}”, so the description ` +
        "is what decided it.";
}

function askAgain(struck) {
  const box = result.querySelector("[name=words]");
  if (box && !box.value.trim()) return say(byId("problem"), "the description cannot be empty");
  const edited = box && box.value !== box.defaultValue;
  ask(shown.sent, { struck, edited_description: edited ? box.value : shown.edits.edited_description });
}

async function save(correction) {
  const { image, image2 } = shown.sent;
  const answer = correction.elements.answer.value;
  const output = correction.querySelector("output");
  unsaved = true;
  try {
    const box = result.querySelector("[name=words]");
    if (box && box.value !== box.defaultValue) {
      throw new Error("first ask again, so that your words are saved too");
    }
    const body = formData({ result: JSON.stringify(shown.row), answer, image, image2 });
    const saved = await request("POST", "/api/corrections", body);
    output.textContent = `✓ Saved “${saved.answer}” in ${saved.table}`;
    unsaved = false;
  } catch (error) {
    output.textContent = `Not saved: ${error.message}`;
  }
  output.classList.toggle("bad", unsaved);
}

byId("files").addEventListener("change", (event) => choose(event.target.files));
document.addEventListener("paste", (event) => choose(event.clipboardData.files));
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  if (event.dataTransfer.files.length) event.preventDefault();
  choose(event.dataTransfer.files);
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  ask({ ...Object.fromEntries(new FormData(form)), image: images[0], image2: images[1] });
});
result.addEventListener("click", ({ target: { dataset } }) => {
  const struck = new Set(shown?.edits.struck);
  if ("strike" in dataset && !struck.delete(dataset.strike)) struck.add(dataset.strike);
  if ("strike" in dataset || "again" in dataset) askAgain([...struck]);
});
result.addEventListener("submit", (event) => {
  event.preventDefault();
  save(event.target);
});
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
