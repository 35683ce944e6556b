import { byId, make, say } from "./page.js";
import { formData, previewOf, request } from "./request.js";

const form = byId("ask");
const result = byId("result");
let images = []; // each { file, preview }
let shown = null; // the card on show: what was sent for it, the reviewer's edits, and its row
let unsaved = false;

const plainWords = (text) => text.trim().replace(/\s+/g, " ");

function complain(text) {
  say(byId("problem"), text);
  byId("problem").scrollIntoView({ block: "nearest" });
}

function choose(files, kept = []) {
  if (!files.length) return;
  if (kept.length + files.length > 2) return complain("choose one image, or two for a pair");
  complain("");
  const chosen = [...files].map((file) => ({ file, preview: make("img", { alt: "" }) }));
  for (const { file, preview } of chosen) {
    previewOf(file).then(
      (address) => (preview.src = address),
      (error) => complain(`${file.name}: ${error.message}`),
    );
  }
  showImages([...kept, ...chosen]);
  form.elements.question.focus();
}

function showImages(wanted) {
  for (const old of images) if (!wanted.includes(old)) URL.revokeObjectURL(old.preview.src);
  images = wanted;
  byId("previews").replaceChildren(
    ...images.map((each) => {
      const onclick = () => showImages(images.filter((other) => other !== each));
      const remove = make("button", { type: "button", ariaLabel: `Remove ${each.file.name}`, onclick }, "×");
      return make("figure", {}, each.preview, remove, make("figcaption", {}, each.file.name));
    }),
  );
  form.dataset.images = images.length;
  // A description would be answered in place of the image, so it is neither shown nor sent.
  form.elements.description.disabled = images.length > 0;
}

function showWork() {
  const started = Date.now();
  const tick = () => {
    const seconds = Math.round((Date.now() - started) / 1000);
    const why = seconds >= 5 && !shown ? " The first question also loads the models." : "";
    say(byId("working"), `Working…${seconds ? ` ${seconds} s.` : ""}${why}`);
  };
  const timer = setInterval(tick, 1000);
  tick();
  byId("working").scrollIntoView({ block: "nearest" });
  return () => {
    clearInterval(timer);
    say(byId("working"), "");
  };
}

async function ask(sent, edits = {}) {
  if (result.ariaBusy === "true") return;
  const { question, choices, text, description, type, ...pictures } = sent;
  const onlyImage = sent.image && !(question || choices || text);
  const [address, fields] = onlyImage ? ["describe", pictures] : ["ask", { ...sent, ...edits }];
  result.ariaBusy = "true";
  byId("submit").disabled = true;
  complain("");
  const endWork = showWork();
  try {
    const { card, ...row } = await request("POST", `/api/${address}?card=true`, formData(fields));
    const again = sent === shown?.sent;
    result.innerHTML = card;
    const words = again ? shown.words : result.querySelector("[name=words]")?.value;
    shown = { sent, edits, row, words, first: again ? shown.first : row };
    say(byId("change"), whatChanged(shown));
    endWork();
    byId("stage").scrollIntoView({ block: innerWidth > 800 ? "nearest" : "start" });
  } catch (error) {
    endWork();
    complain(error.message);
  }
  result.ariaBusy = "false";
  byId("submit").disabled = false;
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
  const words = plainWords(result.querySelector("[name=words]")?.value ?? "");
  if (shown.words && !words) return complain("the description cannot be empty");
  const edited = shown.words && words !== plainWords(shown.words);
  ask(shown.sent, { struck, edited_description: edited ? words : "" });
}

async function save(correction) {
  const { image, image2 } = shown.sent;
  const answer = correction.elements.answer.value;
  const output = correction.querySelector("output");
  unsaved = true;
  try {
    const box = result.querySelector("[name=words]");
    if (box && plainWords(box.value) !== plainWords(box.defaultValue)) {
      throw new Error("first ask again, so that your words are saved too");
    }
    const fields = { result: JSON.stringify(shown.row), model_answer: shown.first.answer };
    const saved = await request("POST", "/api/corrections", formData({ ...fields, answer, image, image2 }));
    output.textContent = `✓ Saved “${saved.answer}” in ${saved.table}`;
    unsaved = false;
  } catch (error) {
    output.textContent = `Not saved: ${error.message}`;
  }
  output.classList.toggle("bad", unsaved);
}

for (const id of ["files", "second"]) {
  byId(id).addEventListener("change", ({ target }) => {
    choose(target.files, id === "second" ? images : []);
    target.value = ""; // or the same file could not be chosen again
  });
}
byId("swap").addEventListener("click", () => showImages(images.toReversed()));
document.addEventListener("paste", (event) => {
  // A spreadsheet also copies a picture of its cells; a file manager also copies a file's name.
  const { files } = event.clipboardData;
  const text = event.clipboardData.getData("text/plain").trim();
  if (!files.length || (text && !text.includes(files[0].name))) return;
  event.preventDefault();
  choose(files);
});
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  if (event.dataTransfer.files.length) event.preventDefault();
  choose(event.dataTransfer.files);
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  ask({ ...Object.fromEntries(new FormData(form)), image: images[0]?.file, image2: images[1]?.file });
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
