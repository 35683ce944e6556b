// The parts of the grid's page that are drawn from its rows.

import { NO_ANSWER, countLabels, formerLabel, isRelabelled, isReviewed, labelOf } from "../filters.js";
import { byId, make, say, thousands } from "../page.js";

const LABELS_LISTED = 300;
const GOLDEN_ANGLE = 137.5; // so that neighbouring labels differ in hue
const HUES_A_SHADE = 5; // the sixth hue is near the first

function dot(label, labels) {
  const mark = make("i", { className: "dot" });
  const place = labels.indexOf(label);
  if (place >= 0) mark.style = `--hue: ${175 + GOLDEN_ANGLE * place}; --shade: ${Math.floor(place / HUES_A_SHADE) % 2}`;
  return mark;
}

function percent(share) {
  if (share === undefined) return "";
  return share > 0.99 && share < 1 ? ">99%" : `${Math.round(100 * share)}%`;
}

// `load` gives an image its address; it throws, now or after a failure to load, to say why not.
export function buildTile(row, load) {
  const pictures = make("div", { className: "pictures" });
  const words = (text) => make("p", { dir: "auto", textContent: text });
  for (let place = 0; place < (row.images ?? 0); place++) {
    const image = pictures.appendChild(make("img", { alt: "", draggable: false }));
    load(image, row, place).catch((error) => {
      const note = words("");
      say(note, `${error.message}: ${row.name}`);
      image.replaceWith(note);
    });
  }
  if (!row.images) pictures.append(words(row.error ?? row.text ?? row.name));
  const post = row.images && row.text && make("p", { className: "post", dir: "auto", textContent: row.text });
  const title = [row.name, row.question, row.text, row.error, ...(row.warnings ?? [])].filter(Boolean).join("\n");
  const properties = { id: `tile-${row.number}`, className: "tile", role: "option", ariaLabel: row.name, title };
  return make("div", properties, pictures, post, make("div", { className: "caption" }));
}

export function paintTile(tile, row, labels, isHidden) {
  const label = isHidden ? "?" : labelOf(row);
  const reviewed = isReviewed(row);
  const kind = reviewed ? "reviewed" : isHidden ? "hidden" : row.error ? "failed" : row.flagged ? "doubtful" : "";
  if (tile.dataset.label === label && tile.dataset.kind === kind) return;
  Object.assign(tile.dataset, { label, kind });
  const note = reviewed ? "✓" : isHidden ? "" : row.error ? "error" : percent(row.confidence);
  tile.querySelector(".caption").replaceChildren(
    dot(label, labels),
    make("span", { dir: "auto", textContent: label }),
    make("small", { textContent: row.warnings && !reviewed ? `⚠ ${note}` : note }),
  );
  tile.querySelector(".was")?.remove();
  if (isRelabelled(row) && !isHidden) tile.append(make("s", { className: "was", textContent: formerLabel(row) }));
}

export function drawCounts(rows, labels, chosen) {
  const counts = countLabels(rows, labels);
  const reviewed = counts.reduce((sum, [, count]) => sum + count.reviewed, 0);
  const most = counts.reduce((top, [, count]) => Math.max(top, count.rows), 1);
  const line = (value, name, count, mark) => {
    const title = `${name}: ${thousands(count.reviewed)} of ${thousands(count.rows)} reviewed`;
    const parts = [mark, make("span", { dir: "auto", textContent: name }), make("b", { textContent: thousands(count.rows) })];
    const button = make("button", { value, title, ariaPressed: String(value === chosen) }, ...parts);
    if (value) button.style = `--share: ${(100 * count.rows) / most}%; --done: ${(100 * count.reviewed) / most}%`;
    return button;
  };
  const listed = labels.length ? counts : counts.slice(0, LABELS_LISTED);
  const focused = byId("counts").querySelector(":focus")?.value;
  byId("counts").replaceChildren(
    line("", "All", { rows: rows.length, reviewed }),
    ...listed.map(([label, count]) => line(label, label, count, dot(label, labels))),
  );
  [...byId("counts").children].find((button) => button.value === focused)?.focus();
  byId("progress").textContent = `${thousands(reviewed)} of ${thousands(rows.length)} reviewed`;
  Object.assign(byId("meter"), { max: rows.length, value: reviewed });
}

export function drawAudit(rows, outdated) {
  const sample = rows.filter((row) => row.audit).sort((a, b) => a.audit - b.audit);
  const done = sample.filter(isReviewed).length;
  const gap = sample.findIndex((row) => !isReviewed(row));
  const counting = gap < 0 ? done : gap;
  const waiting = done > counting ? ` ${thousands(done - counting)} more will count once those before them are answered.` : "";
  const state = outdated ? "The run has changed, so draw it again." : `${thousands(counting)} of ${thousands(sample.length)} done.${waiting}`;
  say(byId("audit-state"), sample.length ? state : "");
  const unfinished = gap >= 0 && !outdated;
  byId("audit").textContent = unfinished ? "Go on with the audit" : sample.length && !outdated ? "Draw 100 more" : "Draw an audit sample";
  return unfinished;
}

// The buttons that the number keys press.
export function drawOffers(offers, labels) {
  const shown = JSON.stringify(offers);
  if (byId("offers").dataset.shown === shown) return;
  byId("offers").dataset.shown = shown;
  byId("offers").replaceChildren(
    ...offers.map((label, n) =>
      make("button", { value: label, title: label }, make("kbd", { textContent: (n + 1) % 10 }), dot(label, labels), make("span", { textContent: label || NO_ANSWER })),
    ),
  );
}
