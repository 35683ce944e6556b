// Sends the reviewer's actions to the server in order, and remembers them for undoing.

import { request } from "../request.js";

const RETRY_MS = 2000;
const UNDOS_KEPT = 200;
const REFUSED = [409, 422]; // trying again would not help

// An action is { variable, changes }, and a change is { number, answer, was }.
export class Saver {
  waiting = [];
  #sending = null;

  // `onAnswers` gets the server's answers whenever nothing is waiting; `onState` a failure, if any.
  constructor(review, { onAnswers, onState, onRefused }) {
    Object.assign(this, { onAnswers, onState, onRefused });
    this.address = `/api/reviews/${review}/answers`;
    this.storeKey = `undo ${review}`;
    this.done = JSON.parse(sessionStorage.getItem(this.storeKey) ?? "[]");
    addEventListener("beforeunload", (event) => this.waiting.length && event.preventDefault());
    addEventListener("pagehide", () => sessionStorage.setItem(this.storeKey, JSON.stringify(this.done)));
  }

  save(action) {
    this.done = [...this.done.slice(-UNDOS_KEPT), action];
    this.#queue(action);
  }

  // The action that reverses the last one, which is then on its way.
  undo() {
    const last = this.done.pop();
    if (!last) return null;
    const changes = last.changes.map(({ number, answer, was }) => ({ number, answer: was, was: answer }));
    const reverse = { ...last, changes };
    this.#queue(reverse);
    return reverse;
  }

  // Resolves once all is saved.
  settled() {
    return this.#sending;
  }

  async refresh() {
    const latest = this.done.at(-1);
    const answers = await request("GET", this.address).catch(() => null);
    if (answers && !this.waiting.length && latest === this.done.at(-1)) this.onAnswers(answers);
  }

  #queue(action) {
    this.waiting.push(action);
    this.#sending ??= this.#send();
    this.onState();
  }

  async #send() {
    let answers;
    while (this.waiting.length) {
      const [action] = this.waiting;
      try {
        answers = await request("PATCH", this.address, { changes: action.changes });
      } catch (error) {
        if (!REFUSED.includes(error.status)) {
          this.onState(error);
          await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
          continue;
        }
        answers = null;
        this.done = this.done.filter((each) => each !== action);
        this.onRefused(error);
      }
      this.waiting.shift();
      this.onState();
    }
    this.#sending = null;
    if (answers) this.onAnswers(answers);
    else await this.refresh();
  }
}
