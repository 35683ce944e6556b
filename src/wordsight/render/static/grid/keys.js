// The keyboard. A key goes to the grid from anywhere but a box that is being typed in.

import { byId } from "../page.js";

const MOVES = {
  ArrowRight: ({ cursor }) => cursor + 1,
  j: ({ cursor }) => cursor + 1,
  ArrowLeft: ({ cursor }) => cursor - 1,
  k: ({ cursor }) => cursor - 1,
  ArrowDown: ({ cursor, columns }) => cursor + columns,
  ArrowUp: ({ cursor, columns }) => (cursor < columns ? cursor : cursor - columns),
  PageDown: ({ cursor, columns, lines }) => cursor + columns * lines,
  PageUp: ({ cursor, columns, lines }) => cursor - columns * lines,
  Home: () => 0,
  End: ({ rows }) => rows.length,
};
const ACTIONS = { Enter: "accept", u: "undo", a: "screen", Escape: "none", w: "explain" };
const WITH_CONTROL = { z: "undo", a: "screen" };
const BOXES = { e: "typed", "/": "search" };

export function listenToKeys(tiles, actions, inTurn) {
  let byPointer = false;
  addEventListener("pointerdown", () => (byPointer = true));
  addEventListener("change", ({ target }) => byPointer && target.matches("select") && tiles.scroller.focus());

  function stepFor(key, { ctrlKey, metaKey, shiftKey, repeat, code }) {
    if (ctrlKey || metaKey) return actions[WITH_CONTROL[key]];
    if (key in MOVES) return () => tiles.moveTo(MOVES[key](tiles), { extend: shiftKey });
    // By its place too, since some keyboards need Shift for a digit.
    const digit = /^\d$/.test(key) ? key : code.match(/^Digit(\d)$/)?.[1];
    const step = key === " " ? () => tiles.toggle() : digit ? () => actions.pick((Number(digit) + 9) % 10) : actions[ACTIONS[key]];
    return step && repeat ? () => {} : step; // a held key must not answer rows unseen
  }

  addEventListener("keydown", (event) => {
    const { target, ctrlKey, metaKey, altKey } = event;
    const key = event.key?.length === 1 ? event.key.toLowerCase() : event.key;
    byPointer = false;
    if (altKey || !key) return;
    if (target.matches("input:not([type=file])")) {
      if (key !== "Escape" && (key !== "Enter" || target.id === "typed")) return;
      event.preventDefault();
      return tiles.scroller.focus();
    }
    const pressing = (key === "Enter" || key === " ") && target.matches("button, a, summary, input");
    if (pressing || (target.matches("select") && (key === " " || (key in MOVES && key.length > 1)))) return;
    const box = !(ctrlKey || metaKey) && byId(BOXES[key]);
    const step = !box && stepFor(key, event);
    if (!box && !step) return;
    event.preventDefault();
    (box || tiles.scroller).focus();
    if (step) inTurn(step);
  });
}
