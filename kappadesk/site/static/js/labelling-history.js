// The tasks that the page has: those behind, the one in hand and the one loaded ahead; and their reservations.

import { ask, csrfToken } from "./labelling-outbox.js";
import { Task } from "./labelling-task.js";

const MOST_BEHIND = 100;

export class TaskHistory {
  behind = []; // labelled or skipped, oldest first
  open = []; // reserved: the one in hand, then the next
  stepsBack = 0;
  #isAsking = false;

  constructor(settings) {
    this.settings = settings;
  }

  get current() {
    return this.stepsBack ? this.behind.at(-this.stepsBack) : this.open[0];
  }

  /** From the task in hand, or one behind, to the next. */
  advance() {
    if (this.stepsBack) this.stepsBack--;
    else this.behind = [...this.behind.slice(1 - MOST_BEHIND), this.open.shift()];
  }

  /** False where there is nothing earlier. Beyond what this page has shown, the server remembers. */
  async goBack(isTyping) {
    if (this.stepsBack === this.behind.length) {
      if (this.#isAsking) return true;
      const from = this.current;
      const besides = new URLSearchParams([...this.behind, ...this.open].flatMap(({ answer, asks }) => [["besides", answer], ["asking", asks[0]]]));
      this.#isAsking = true;
      const reply = await ask(`${this.settings.earlier}&${besides}`).finally(() => (this.#isAsking = false));
      if (!reply.sheet) return false;
      this.behind.unshift(Task.from(reply.sheet));
      if (from !== this.current || isTyping()) return true; // the person has moved on meanwhile
    }
    this.stepsBack++;
    return true;
  }

  /** Call on any sign of life. Renews ageing reservations, and says whether the one in hand has been lost. */
  async keepAlive() {
    const isAgeing = ({ heldSince }) => Date.now() - heldSince > (this.settings.minutes * 60_000) / 3;
    if (!this.open.some(isAgeing)) return false;
    const held = [...this.open];
    for (const task of held) task.heldSince = Date.now();
    const tokens = await ask(this.settings.renew, held.map(({ answer }) => ["answer", answer]));
    for (const task of held) task.token = tokens[task.answer] ?? "";
    this.open = this.open.filter((task, index) => index === 0 || task.token);
    return this.open[0]?.token === "" && this.open[0].saved === null;
  }

  giveBack() {
    const held = this.open.filter(({ saved }) => saved === null);
    const fields = held.flatMap(({ answer, token }) => [["answer", answer], ["receipt", token]]);
    if (held.length) navigator.sendBeacon(this.settings.leave, new URLSearchParams([...fields, ["csrfmiddlewaretoken", csrfToken()]]));
  }
}
