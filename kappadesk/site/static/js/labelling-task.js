// One answer on the screen: its rows of choices, its note and the time spent on it.

const NO_PARTS = "n/a";
const chosenIn = (row) => row.querySelector('[aria-pressed="true"]');

export class Task {
  #milliseconds = 0;
  #since = null;

  static from(html) {
    const template = document.createElement("template");
    template.innerHTML = html;
    return new Task(document.adoptNode(template.content.firstElementChild));
  }

  constructor(element) {
    this.element = element;
    this.answer = element.dataset.answer;
    this.token = element.dataset.receipt;
    this.note = element.dataset.note;
    this.isPractice = "practice" in element.dataset;
    this.heldSince = Date.now();
    this.rows = [...element.querySelectorAll(".choice")];
    this.legends = [...element.querySelectorAll(".legend")];
    if (element.querySelector("marked-words")) import("./labelling-spans.js");
    this.saved = this.token ? null : this.state;
    for (const link of element.querySelectorAll(".prose a")) link.target = "_blank";
    for (const block of element.querySelectorAll(".prose table")) block.tabIndex = 0;
    this.activate(this.firstOpenRow ?? this.rows[0]);
  }

  get firstOpenRow() {
    return this.rows.find((row) => !chosenIn(row));
  }

  /** [criterion, part, value] for each row, and for each criterion that has nothing to ask of this answer. */
  get choices() {
    const made = this.rows.map((row) => [row.dataset.criterion, row.dataset.part, chosenIn(row)?.value ?? ""]);
    const idle = this.legends.map(({ dataset }) => dataset.criterion).filter((name) => !made.some(([asked]) => asked === name));
    return [...made, ...idle.map((name) => [name, "", NO_PARTS])];
  }

  get state() {
    return JSON.stringify([this.choices, this.note]);
  }

  get isChanged() {
    return this.saved !== null && this.saved !== this.state;
  }

  get isLocked() {
    return this.isPractice && this.saved !== null;
  }

  get question() {
    const text = this.element.querySelector(".question").textContent;
    return text.length > 80 ? `${text.slice(0, 80)}…` : text;
  }

  /** The chosen button, where one says it all. */
  get onlyChoice() {
    return this.rows.length === 1 ? chosenIn(this.rows[0]) : null;
  }

  restore(state) {
    const [choices, note] = JSON.parse(state);
    this.note = note;
    for (const [criterion, part, value] of choices) {
      const row = this.rows.find(({ dataset }) => dataset.criterion === criterion && dataset.part === part);
      if (value.startsWith("[")) row?.querySelector("[data-marks]")?.setAttribute("value", value);
      for (const button of row?.querySelectorAll(".option") ?? []) button.setAttribute("aria-pressed", button.value === value);
    }
    this.activate(this.firstOpenRow ?? this.rows[0]);
  }

  buttonFor(key) {
    return this.active?.querySelector(`.option[data-key="${key}"]:enabled`);
  }

  choose(button) {
    const row = button.closest(".choice");
    for (const other of row.querySelectorAll(".option")) other.setAttribute("aria-pressed", other === button);
    const later = this.rows.slice(this.rows.indexOf(row) + 1);
    this.activate(later.find((other) => !chosenIn(other)) ?? this.firstOpenRow ?? later[0] ?? row);
  }

  move(step) {
    this.activate(this.rows[this.rows.indexOf(this.active) + step] ?? this.active);
    this.revealActive();
  }

  activate(row) {
    this.active?.classList.remove("active");
    this.active = row;
    row?.classList.add("active");
    for (const legend of this.legends) legend.classList.toggle("active", legend.dataset.criterion === row?.dataset.criterion);
  }

  /** Focus follows, so that a screen reader says what is asked next. */
  revealActive() {
    if (this.rows.length < 2) return;
    this.active.closest(".part")?.scrollIntoView({ block: "nearest" });
    this.active.scrollIntoView({ block: "nearest" });
    this.active.tabIndex = -1;
    this.active.focus({ preventScroll: true });
  }

  /** The clock runs only while the task can be seen. */
  setWatched(isWatched) {
    if (this.#since !== null) this.#milliseconds += performance.now() - this.#since;
    this.#since = isWatched ? performance.now() : null;
  }

  get seconds() {
    this.setWatched(this.#since !== null);
    return (this.#milliseconds / 1000).toFixed(2);
  }
}
