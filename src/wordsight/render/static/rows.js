// Filters, orders and pages the rows of a results file, for the report and for reviewing.

const PAGE_ROWS = 20;
const ANSWERS_LISTED = 500;

const SHOWN = {
  all: () => true,
  right: (row) => row.correct === true,
  wrong: (row) => row.correct === false,
  errors: (row) => row.failed,
  answered: (row) => !row.failed,
  flagged: (row) => row.flagged,
  open: (row) => row.saved == null,
  saved: (row) => row.saved != null,
};
// The index arrives least confident first.
const ORDERED = {
  doubtful: (rows) => rows,
  sure: (rows) => rows.reverse(),
  file: (rows) => rows.sort((a, b) => a.number - b.number),
};

const byId = (id) => document.getElementById(id);
const counted = (n) => n.toLocaleString("en");

export class Rows {
  all = JSON.parse(byId("index").textContent);
  matching = [];
  visible = [];
  page = 0;
  #pair = null; // a cell of the confusion matrix
  #turn = 0;

  // `loadCards` gives the HTML for some rows; `onDrawn` runs once it is on the page.
  constructor(loadCards, onDrawn) {
    this.loadCards = loadCards;
    this.onDrawn = onDrawn;
    const form = byId("filters");
    this.#listAnswers(form.elements.answer);
    form.addEventListener("input", () => this.filter());
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("reset", () => {
      this.#pair = null;
      setTimeout(() => this.filter()); // the fields are cleared after this event
    });
    for (const cell of document.querySelectorAll("[data-pair]")) {
      cell.addEventListener("click", () => {
        form.reset();
        this.#pair = JSON.parse(cell.dataset.pair);
        form.scrollIntoView({ behavior: "smooth" });
      });
    }
    for (const [id, step] of [["previous", -1], ["next", 1]]) {
      byId(id).addEventListener("click", () => {
        this.show(this.page + step);
        form.scrollIntoView();
      });
    }
  }

  get pages() {
    return Math.ceil(this.matching.length / PAGE_ROWS);
  }

  filter() {
    const { search, answer, show, least, most, order } = Object.fromEntries(
      new FormData(byId("filters")),
    );
    const words = search.toLowerCase().split(/\s+/).filter(Boolean);
    const pair = this.#pair;
    const inRange = ({ confidence }) =>
      confidence !== null && confidence >= (least || 0) / 100 && confidence <= (most || 100) / 100;
    const kept = this.all.filter(
      (row) =>
        SHOWN[show](row) &&
        (!answer || row.answer === answer) &&
        (!(least || most) || inRange(row)) &&
        (!pair || (row.truth === pair[0] && row.given === pair[1])) &&
        words.every((word) => (row.lowerCase ??= row.text.toLowerCase()).includes(word)),
    );
    this.matching = ORDERED[order](kept);
    const cell = pair ? `: should be “${pair[0]}”, and was “${pair[1] ?? "failed"}”` : "";
    byId("tally").textContent = `${counted(kept.length)} of ${counted(this.all.length)} rows${cell}`;
    byId("clear").hidden = kept.length === this.all.length && !pair;
    return this.show(0);
  }

  async show(page) {
    const turn = ++this.#turn;
    const rows = this.matching.slice(page * PAGE_ROWS, (page + 1) * PAGE_ROWS);
    const cards = byId("cards");
    cards.ariaBusy = "true";
    const html = await this.loadCards(rows);
    if (turn !== this.#turn) return; // a later filter has overtaken this one
    cards.ariaBusy = "false";
    if (html === null) return;
    [this.page, this.visible] = [page, rows];
    cards.innerHTML = html;
    byId("pager").hidden = this.pages < 2;
    byId("place").textContent = `Page ${counted(page + 1)} of ${counted(this.pages)}`;
    byId("previous").disabled = page === 0;
    byId("next").disabled = page + 1 >= this.pages;
    this.onDrawn(cards);
  }

  #listAnswers(select) {
    const answers = Map.groupBy(this.all.filter((row) => row.answer), (row) => row.answer);
    const commonest = [...answers].sort((a, b) => b[1].length - a[1].length);
    for (const [answer, rows] of commonest.slice(0, ANSWERS_LISTED)) {
      select.add(new Option(`${answer.slice(0, 60)} (${counted(rows.length)})`, answer));
    }
  }
}
