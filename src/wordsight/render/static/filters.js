// Filters and orders the rows of a results file, for the report and for the grid.

export const NO_ANSWER = "(no answer)";
export const isReviewed = (row) => row.saved !== undefined;
export const answerOf = (row) => row.saved ?? row.learned ?? row.model;
export const labelOf = (row) => answerOf(row) || NO_ANSWER;
export const formerLabel = (row) => row.former ?? row.model; // before the last learning
export const isRelabelled = (row) => !isReviewed(row) && row.learned && row.learned !== formerLabel(row);

const SHOWN = {
  all: () => true,
  open: (row) => !isReviewed(row),
  flagged: (row) => row.flagged && !isReviewed(row),
  warned: (row) => row.warnings,
  errors: (row) => row.error && !isReviewed(row),
  saved: isReviewed,
  corrected: (row) => isReviewed(row) && row.saved !== (row.model ?? ""),
  learned: isRelabelled,
  audit: (row) => row.audit,
  right: (row) => row.correct === true,
  wrong: (row) => row.correct === false,
};
const doubt = (row) => (row.error ? -2 : row.warnings ? -1 : (row.confidence ?? 0));
const doubtfulFirst = (a, b) => isReviewed(a) - isReviewed(b) || doubt(a) - doubt(b);
const alphabet = new Intl.Collator("en", { numeric: true });
const ORDERS = {
  doubtful: doubtfulFirst,
  label: (a, b) => alphabet.compare(labelOf(a), labelOf(b)) || doubtfulFirst(a, b),
  sure: (a, b) => isReviewed(a) - isReviewed(b) || doubt(b) - doubt(a),
  file: (a, b) => a.number - b.number,
  drawn: (a, b) => a.audit - b.audit,
};

// `isFound` says whether a row fits the search.
export function filtered(rows, { answer, show, least, most, pair, order }, isFound) {
  const [low, high] = [(least || 0) / 100, (most || 100) / 100];
  const inRange = (row) => !isReviewed(row) && row.confidence >= low && row.confidence <= high;
  const [truth, given] = pair ? JSON.parse(pair) : [];
  const kept = rows.filter(
    (row) =>
      SHOWN[show](row) &&
      (!answer || labelOf(row) === answer) &&
      (!(least || most) || inRange(row)) &&
      (!pair || (row.pair?.[0] === truth && row.pair?.[1] === given)) &&
      isFound(row),
  );
  // The sample is random only in the order of its draw.
  return kept.sort(ORDERS[show === "audit" ? "drawn" : order]);
}

// For each label, how many rows have it, and how many of those a person has reviewed.
export function countLabels(rows, labels = []) {
  const counts = new Map(labels.map((label) => [label, { rows: 0, reviewed: 0 }]));
  for (const row of rows) {
    const label = labelOf(row);
    if (!counts.has(label)) counts.set(label, { rows: 0, reviewed: 0 });
    counts.get(label).rows++;
    counts.get(label).reviewed += isReviewed(row);
  }
  return labels.length ? [...counts] : [...counts].sort((a, b) => b[1].rows - a[1].rows);
}

export function describePair(pair) {
  const [truth, given] = pair ? JSON.parse(pair) : [];
  return pair ? `: should be “${truth}”, and was “${given ?? "failed"}”` : "";
}

// The filters are kept in the address, so they survive a reload and can be sent to someone.
export class Filters {
  constructor(form, onChange) {
    this.form = form;
    this.onChange = onChange;
    this.fields = [...form.elements].filter((field) => field.name);
    this.defaults = this.values;
    this.#fromAddress();
    for (const field of this.fields) field.addEventListener("input", () => this.set({}));
    form.addEventListener("submit", (event) => event.preventDefault());
    addEventListener("hashchange", () => {
      this.#fromAddress();
      onChange();
    });
  }

  get values() {
    return Object.fromEntries(this.fields.map((field) => [field.name, field.value]));
  }

  set(values) {
    for (const [name, value] of Object.entries(values)) this.form.elements[name].value = value;
    const changed = Object.entries(this.values).filter(([name, value]) => value !== this.defaults[name]);
    history.replaceState(null, "", `#${new URLSearchParams(changed)}`);
    this.onChange();
  }

  // The variable and the tiles' size are no filters, and stay.
  clear(values = {}) {
    const { variable, size, ...cleared } = this.defaults;
    this.set({ ...cleared, ...values });
  }

  #fromAddress() {
    const given = new URLSearchParams(location.hash.slice(1));
    for (const field of this.fields) {
      field.value = given.get(field.name) ?? this.defaults[field.name];
      if (field.selectedIndex < 0) field.value = this.defaults[field.name];
    }
  }
}
