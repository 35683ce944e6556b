// The thumbnails, the cursor and the selection. Only the tiles near the screen exist.

const GAP = 6;
const LINES_AHEAD = 3;

export class Tiles {
  rows = [];
  selected = new Set();
  cursor = 0;
  columns = 1;
  #anchor = 0; // where a range begins
  #range = []; // the rows that the present range has added
  #step = 1; // from one tile's edge to the next one's
  #built = new Map(); // row -> element

  // `build` makes a row's tile, `paint` brings it up to date, and `onMove` follows the cursor.
  constructor(scroller, { build, paint, onMove }) {
    Object.assign(this, { scroller, sheet: scroller.firstElementChild, build, paint, onMove });
    scroller.addEventListener("scroll", () => this.draw());
    scroller.addEventListener("click", (event) => this.#click(event));
    new ResizeObserver(() => this.layOut()).observe(scroller);
  }

  get current() {
    return this.rows[this.cursor];
  }

  // What an action applies to.
  get chosen() {
    return this.selected.size ? [...this.selected] : this.rows.slice(this.cursor, this.cursor + 1);
  }

  get lines() {
    return Math.max(1, Math.floor((this.scroller.clientHeight + GAP) / this.#step));
  }

  show(rows, cursor) {
    this.rows = rows;
    this.selected.clear();
    this.rebuild();
    this.scroller.scrollTop = 0;
    this.moveTo(cursor, { toTop: true });
  }

  rebuild() {
    this.#built.clear();
    this.sheet.replaceChildren();
    this.layOut();
  }

  layOut() {
    const least = parseInt(getComputedStyle(this.sheet).getPropertyValue("--least"));
    const width = this.sheet.clientWidth + GAP;
    const [firstShown, columns] = [this.#topLine() * this.columns, this.columns];
    this.columns = Math.max(1, Math.floor(width / (least + GAP)));
    this.#step = width / this.columns;
    this.sheet.style.setProperty("--side", `${this.#step - GAP}px`);
    this.sheet.style.height = `${Math.ceil(this.rows.length / this.columns) * this.#step}px`;
    if (columns !== this.columns) this.scroller.scrollTop = this.#top(firstShown);
    this.draw();
  }

  draw() {
    const first = Math.max(0, (this.#topLine() - 1) * this.columns);
    const near = this.rows.slice(first, first + (this.lines + LINES_AHEAD + 1) * this.columns);
    const wanted = new Set(near);
    for (const [row, tile] of this.#built) {
      if (wanted.has(row)) continue;
      for (const image of tile.querySelectorAll("img")) image.removeAttribute("src"); // stops it
      tile.remove();
      this.#built.delete(row);
    }
    near.forEach((row, n) => this.#drawTile(row, first + n));
  }

  moveTo(place, { extend = false, toTop = false } = {}) {
    this.cursor = Math.max(0, Math.min(place, this.rows.length - 1));
    if (extend) this.#selectRange();
    else [this.#anchor, this.#range] = [this.cursor, []];
    const { scroller } = this;
    const top = this.#top(this.cursor);
    const lowest = top + this.#step - scroller.clientHeight;
    if (top < scroller.scrollTop) scroller.scrollTop = top;
    else if (lowest > scroller.scrollTop + GAP) scroller.scrollTop = toTop ? top : lowest;
    this.draw();
    this.onMove();
  }

  toggle() {
    if (this.current && !this.selected.delete(this.current)) this.selected.add(this.current);
    this.moveTo(this.cursor);
  }

  select(rows) {
    this.selected = new Set(rows);
    this.#range = [];
    this.draw();
    this.onMove();
  }

  // Those that can be seen whole: nothing is accepted unseen.
  onScreen() {
    const { scrollTop, clientHeight } = this.scroller;
    const first = Math.ceil((scrollTop - GAP) / this.#step);
    const end = Math.floor((scrollTop + clientHeight + 2 * GAP) / this.#step);
    return this.rows.slice(Math.max(0, first) * this.columns, end * this.columns);
  }

  #selectRange() {
    const [from, to] = [this.#anchor, this.cursor].sort((a, b) => a - b);
    for (const row of this.#range) this.selected.delete(row);
    this.#range = this.rows.slice(from, to + 1).filter((row) => !this.selected.has(row));
    for (const row of this.#range) this.selected.add(row);
  }

  #drawTile(row, place) {
    if (!this.#built.has(row)) this.#built.set(row, this.sheet.appendChild(this.build(row)));
    const tile = this.#built.get(row);
    tile.dataset.place = place;
    tile.style.translate = `${(place % this.columns) * this.#step}px ${this.#top(place)}px`;
    tile.ariaSelected = String(this.selected.has(row));
    tile.classList.toggle("cursor", place === this.cursor);
    if (place === this.cursor) this.scroller.setAttribute("aria-activedescendant", tile.id);
    this.paint(tile, row);
  }

  #click({ target, shiftKey }) {
    const place = target.closest("[data-place]")?.dataset.place;
    if (place === undefined) return;
    if (shiftKey) return this.moveTo(Number(place), { extend: true });
    this.cursor = Number(place);
    this.toggle();
  }

  #top(place) {
    return Math.floor(place / this.columns) * this.#step;
  }

  #topLine() {
    return Math.floor(this.scroller.scrollTop / this.#step + 0.01);
  }
}
