import { Filters, describePair, filtered } from "./filters.js";
import { byId, thousands } from "./page.js";

const PAGE_ROWS = 20;

const rows = JSON.parse(byId("index").textContent);
const filters = new Filters(byId("filters"), applyFilters);
let matching = [];
let page = 0;

function applyFilters() {
  const { values } = filters;
  const words = values.search.toLowerCase().split(/\s+/).filter(Boolean);
  const ofVariable = rows.filter((row) => !values.variable || row.variable === values.variable);
  matching = filtered(ofVariable, values, (row) => words.every((word) => row.words.includes(word)));
  const unit = new Set(ofVariable.map((row) => row.variable)).size > 1 ? "answers" : "rows";
  const share = `${thousands(matching.length)} of ${thousands(ofVariable.length)} ${unit}`;
  byId("tally").textContent = share + describePair(values.pair);
  byId("clear").hidden = matching.length === ofVariable.length && !values.pair;
  for (const option of filters.form.elements.answer.querySelectorAll("optgroup")) {
    option.hidden = Boolean(values.variable) && option.label !== values.variable;
  }
  showPage(0);
}

function showPage(wanted) {
  page = wanted;
  const pages = Math.ceil(matching.length / PAGE_ROWS);
  const shown = matching.slice(page * PAGE_ROWS, (page + 1) * PAGE_ROWS);
  byId("cards").innerHTML = shown.map((row) => byId(`card-${row.number}`).textContent).join("");
  for (const image of byId("cards").querySelectorAll("img[data-key]")) {
    image.src = byId(`image-${image.dataset.key}`).textContent;
  }
  byId("pager").hidden = pages < 2;
  byId("place").textContent = `Page ${thousands(page + 1)} of ${thousands(pages)}`;
  byId("previous").disabled = page === 0;
  byId("next").disabled = page + 1 >= pages;
}

for (const [id, step] of [["previous", -1], ["next", 1]]) {
  byId(id).addEventListener("click", () => {
    showPage(page + step);
    filters.form.scrollIntoView();
  });
}
byId("clear").addEventListener("click", () => filters.clear());
addEventListener("hashchange", () => filters.form.scrollIntoView({ behavior: "smooth" }));
applyFilters();
