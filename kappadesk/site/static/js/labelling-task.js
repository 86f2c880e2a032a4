// One answer on the screen: its rows of choices, its note and the time spent on it.

const NO_PARTS = "n/a";
const chosenIn = (row) => row.querySelector('[aria-pressed="true"]');

/** Citations that each support none of a statement do not support it together. */
function ruleOutSupport(statement) {
  const citations = [...statement.querySelectorAll('.choice[data-criterion="citation-support"]')];
  const supported = statement.querySelector('.choice[data-criterion="citations"] [value="supported"]');
  if (!supported || !citations.length) return;
  supported.disabled = citations.every((row) => chosenIn(row)?.value === "none");
  if (supported.disabled) supported.setAttribute("aria-pressed", false);
}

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
    this.tags = JSON.parse(element.dataset.tags);
    this.isPractice = "practice" in element.dataset;
    this.heldSince = Date.now();
    this.rows = [...element.querySelectorAll(".choice")];
    this.legends = [...element.querySelectorAll(".legend")];
    if (element.querySelector("marked-words")) import("./labelling-spans.js");
    this.asks = this.legends.map(({ dataset }) => dataset.criterion);
    this.version = element.dataset.version; // of the labels that a save may replace
    this.skip = "skipped" in element.dataset ? { reason: element.dataset.skipped, note: this.note } : null;
    this.typed = {}; // in each dialog, and not sent yet
    this.saved = this.token || this.skip ? null : this.state;
    this.kept = this.draft;
    for (const statement of element.querySelectorAll(".statement")) ruleOutSupport(statement);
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
    const idle = this.asks.filter((name) => !made.some(([asked]) => asked === name));
    return [...made, ...idle.map((name) => [name, "", NO_PARTS])];
  }

  get state() {
    return JSON.stringify([this.choices, this.note, this.tags]);
  }

  get isChanged() {
    return this.saved !== null && this.saved !== this.state;
  }

  get isSkipped() {
    return Boolean(this.skip) && this.saved === null;
  }

  /** All that the person has entered, for `restore`. */
  get draft() {
    return JSON.stringify([this.state, this.typed]);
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

  restore(draft) {
    const [state, typed] = JSON.parse(draft);
    Object.assign(this, { typed, kept: draft });
    const [choices, note, tags = []] = JSON.parse(state);
    Object.assign(this, { note, tags });
    for (const [criterion, part, value] of choices) {
      const row = this.rows.find(({ dataset }) => dataset.criterion === criterion && dataset.part === part);
      if (value.startsWith("[")) row?.querySelector("[data-marks]")?.setAttribute("value", value);
      for (const button of row?.querySelectorAll(".option") ?? []) button.setAttribute("aria-pressed", button.value === value);
    }
    for (const statement of this.element.querySelectorAll(".statement")) ruleOutSupport(statement);
    this.activate(this.firstOpenRow ?? this.rows[0]);
  }

  buttonFor(key) {
    return this.active?.querySelector(`.option[data-key="${key}"]:enabled`);
  }

  choose(button) {
    const row = button.closest(".choice");
    for (const other of row.querySelectorAll(".option")) other.setAttribute("aria-pressed", other === button);
    if (row.dataset.criterion === "citation-support") ruleOutSupport(row.closest(".statement") ?? row);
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
