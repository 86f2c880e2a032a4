// Marking words in an answer. Loaded only for a criterion that asks for it.
// Places count the code points of the stored answer; the browser's own count UTF-16 units of what is shown.

const UNSPACED = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]/u; // stepped through one by one
const segments = (text, granularity) => new Intl.Segmenter(undefined, { granularity }).segment(text);
const size = (text) => [...text].length;
const overlap = (one, other) => one.start < other.end && other.start < one.end;
const union = (one, other) => ({ start: Math.min(one.start, other.start), end: Math.max(one.end, other.end) });
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

/** The pieces of [start, text] stretches that are not blank, each as {start, end}. */
function piecesOf(stretches, split) {
  const pieces = [];
  for (let [start, text] of stretches) {
    for (const piece of split(text)) {
      const first = start + piece.length - piece.trimStart().length;
      if (piece.trim()) pieces.push({ start: first, end: first + size(piece.trim()) });
      start += size(piece);
    }
  }
  return pieces;
}
const cut = (granularity) => (text) => Array.from(segments(text, granularity), ({ segment }) => segment);
const intoWords = (text) => cut("word")(text).flatMap((word) => (UNSPACED.test(word) ? cut("grapheme")(word) : word));

class MarkedWords extends HTMLElement {
  chosen = null; // the words that the next kind is given to
  anchor = null; // the word where a choice by keys or taps began
  cursor = -1; // the index of the word where it ends

  connectedCallback() {
    if (!this.text) this.start();
    this.listening = new AbortController();
    const options = { capture: true, signal: this.listening.signal };
    document.addEventListener("selectionchange", () => this.readSelection(), options);
    addEventListener("keydown", (event) => this.onKey(event), options);
  }

  disconnectedCallback() {
    this.listening.abort();
  }

  start() {
    const task = this.closest(".task");
    this.row = [...task.querySelectorAll(".choice")].find((row) => row.dataset.criterion === this.dataset.criterion);
    [this.nothing, this.done] = this.row.querySelectorAll(".option"); // the value of `done` is the marks
    this.kinds = [...this.row.querySelectorAll("[data-kind]")];
    [this.text, this.list, this.status] = [".words", ".marks", "[role=status]"].map((name) => this.querySelector(name));
    this.stretches = JSON.parse(this.dataset.stretches);
    this.letters = [];
    for (const [start, text] of this.stretches) [...text].forEach((letter, index) => (this.letters[start + index] = letter));
    this.words = piecesOf(this.stretches, intoWords);
    this.sentences = piecesOf(this.stretches, cut("sentence"));
    this.marks = JSON.parse(this.done.value);
    for (const button of this.kinds) {
      button.addEventListener("pointerdown", (event) => event.preventDefault()); // keeps the selection
      button.addEventListener("click", () => this.mark(button.dataset.kind));
    }
    this.text.addEventListener("pointerdown", ({ pointerType }) => (this.byTouch = pointerType === "touch"));
    this.text.addEventListener("click", (event) => this.onClick(event));
    this.draw();
  }

  quote({ start, end }) {
    return this.letters.slice(start, end).join("");
  }

  /** Without white space at its ends. Null if that is all there is. */
  trimmed({ start, end, ...rest }) {
    while (start < end && !this.letters[start]?.trim()) start++;
    while (start < end && !this.letters[end - 1]?.trim()) end--;
    return start < end ? { start, end, ...rest } : null;
  }

  /** The place of a point in the page. One outside the text is at its nearer end. */
  placeOf(node, offset) {
    const before = new Range();
    before.setStart(this.text, 0);
    before.setEnd(node, offset);
    let rest = size(before.toString());
    for (const [start, text] of this.stretches) {
      if (rest <= size(text)) return start + rest;
      rest -= size(text);
    }
    return this.letters.length;
  }

  readSelection() {
    const selection = getSelection();
    if (selection.isCollapsed) return; // as when a finger lands on a button
    const range = selection.getRangeAt(0);
    const isOurs = this.text.contains(range.startContainer) || this.text.contains(range.endContainer);
    const ends = () => ({ start: this.placeOf(range.startContainer, range.startOffset), end: this.placeOf(range.endContainer, range.endOffset) });
    this.chosen = isOurs ? this.trimmed(ends()) : null;
    this.anchor = null;
    for (const run of this.text.querySelectorAll(".chosen")) run.classList.remove("chosen");
  }

  /** A click chooses a mark, or a word. With Shift, or as a second tap, it chooses all from the first one on. */
  onClick(event) {
    if (!getSelection().isCollapsed) return this.readSelection();
    const caret = document.caretPositionFromPoint?.(event.clientX, event.clientY);
    const range = caret ? null : document.caretRangeFromPoint(event.clientX, event.clientY);
    const place = caret ? this.placeOf(caret.offsetNode, caret.offset) : this.placeOf(range.startContainer, range.startOffset);
    const index = this.words.findIndex(({ end }) => end >= place);
    const word = this.words[index];
    const extend = this.anchor && (event.shiftKey || this.byTouch);
    const mark = !extend && event.target.matches("mark") && this.marks.find(({ start, end }) => start <= place && place <= end);
    if (mark) this.choose(mark);
    else if (!word || (this.byTouch && this.chosen && overlap(this.chosen, word))) this.choose(null);
    else this.moveTo(index, extend);
  }

  choose(stretch, anchor = null) {
    this.chosen = stretch && { start: stretch.start, end: stretch.end };
    this.anchor = anchor;
    getSelection().removeAllRanges();
    this.draw();
    this.status.textContent = stretch ? this.quote(stretch) : "";
  }

  moveTo(index, extend) {
    this.cursor = Math.max(0, Math.min(index, this.words.length - 1));
    const word = this.words[this.cursor];
    if (!word) return;
    const anchor = (extend && (this.anchor ?? this.chosen)) || word;
    this.choose(union(anchor, word), anchor);
    const runs = [...this.text.querySelectorAll(".chosen")];
    runs.at(word.start > anchor.start ? -1 : 0).scrollIntoView({ block: "nearest" });
  }

  /** The word that a key leads to. Down goes to the next sentence, or with Shift to the end of this one. */
  destination(key, extend) {
    const at = this.words[this.cursor] ?? { start: -1, end: -1 };
    const firstOf = (sentence) => this.words.findIndex(({ end }) => end > sentence.start);
    const lastOf = (sentence) => this.words.findLastIndex(({ start }) => start < sentence.end);
    const later = this.sentences.find(({ start, end }) => (extend ? end > at.end : start > at.start));
    const earlier = this.sentences.findLast(({ start }) => start < at.start);
    const last = this.words.length - 1;
    return {
      ArrowRight: this.cursor + 1, ArrowLeft: this.cursor - 1, Home: 0, End: last,
      ArrowDown: later ? (extend ? lastOf : firstOf)(later) : last, ArrowUp: earlier ? firstOf(earlier) : 0,
    }[key];
  }

  onKey(event) {
    const { key, target, shiftKey } = event;
    if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
    if (target.closest("input, textarea, select, dialog") || this.closest(".locked")) return;
    const isInside = target === this.text;
    if (!isInside && !document.getElementById("keys-on").checked) return;
    const digit = /^\d$/.test(key) ? key : !shiftKey && event.code.match(/^Digit(\d)$/)?.[1];
    const kind = this.kinds.find(({ dataset }) => dataset.key === digit);
    const index = isInside ? this.destination(key, shiftKey) : undefined;
    if (index !== undefined) this.moveTo(index, shiftKey);
    else if (kind && (this.chosen || this.row.matches(".active"))) this.mark(kind.dataset.kind);
    else if (["Delete", "Backspace"].includes(key) && (isInside || this.chosen)) this.mark(null);
    else if (key === "Escape" && (isInside || this.chosen)) this.leave();
    else if (key.toLowerCase() === "m" && this.isNextToEnter()) this.enter();
    else return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }

  /** Where several criteria have words to mark, M goes round them. */
  isNextToEnter() {
    const all = [...this.closest(".task").querySelectorAll("marked-words")];
    return all[(all.indexOf(document.activeElement.closest("marked-words")) + 1) % all.length] === this;
  }

  enter() {
    for (const other of this.closest(".task").querySelectorAll("marked-words")) other.choose(null);
    this.text.focus({ preventScroll: true });
    this.moveTo(this.cursor, false);
  }

  leave() {
    this.choose(null);
    this.closest(".reading").focus({ preventScroll: true });
  }

  /** Gives the chosen words a kind, or none. A mark that they cover in part keeps the rest of its words. */
  mark(kind) {
    this.readSelection();
    const { chosen } = this;
    if (!chosen) return void (document.getElementById("hint").textContent = this.dataset.chooseFirst);
    const rests = (mark) => [{ ...mark, end: Math.min(mark.end, chosen.start) }, { ...mark, start: Math.max(mark.start, chosen.end) }];
    const kept = this.marks.flatMap((mark) => (overlap(mark, chosen) ? rests(mark).map((rest) => this.trimmed(rest)) : mark));
    this.cursor = this.words.findLastIndex(({ start }) => start < chosen.end);
    this.store([...kept, kind && { ...chosen, value: kind }].filter(Boolean));
    this.status.textContent = `${this.quote(chosen)}: ${kind ? this.titleOf(kind) : this.dataset.removed}`;
  }

  store(marks) {
    const hadMarks = this.marks.length > 0;
    this.marks = marks.sort((one, other) => one.start - other.start);
    this.done.value = JSON.stringify(marks, ["end", "start", "value"]); // as the server spells it
    this.done.ariaPressed = marks.length > 0;
    if (hadMarks || marks.length) this.nothing.ariaPressed = !marks.length;
    document.getElementById("hint").textContent = "";
    this.choose(null);
  }

  titleOf(kind) {
    return this.kinds.find(({ dataset }) => dataset.kind === kind)?.querySelector("b").textContent ?? kind;
  }

  classOf({ value }) {
    return `kind-${this.kinds.findIndex(({ dataset }) => dataset.kind === value) % 4}`;
  }

  draw() {
    const stretches = [...this.marks, this.chosen].filter(Boolean);
    const edges = [...new Set([0, this.letters.length, ...stretches.flatMap(({ start, end }) => [start, end])])].sort((a, b) => a - b);
    const runs = edges.slice(1).map((end, index) => {
      const run = { start: edges[index], end };
      const mark = this.marks.find((each) => overlap(each, run));
      const element = make(mark ? "mark" : "span", { textContent: this.quote(run) });
      if (mark) Object.assign(element, { className: this.classOf(mark), title: this.titleOf(mark.value) });
      element.classList.toggle("chosen", Boolean(this.chosen && overlap(this.chosen, run)));
      return element;
    });
    this.text.replaceChildren(...runs);
    this.list.replaceChildren(...this.marks.map((mark) => this.entryFor(mark)));
    this.nothing.disabled = this.marks.length > 0; // so that one slip does not throw the marks away
    this.done.disabled = !this.marks.length;
  }

  entryFor(mark) {
    const [item, quotation] = [make("li"), this.quote(mark)];
    const remove = make("button", { type: "button", className: "quiet small", textContent: "✕", ariaLabel: `${this.dataset.remove}: ${quotation}` });
    remove.addEventListener("click", () => {
      this.store(this.marks.filter((other) => other !== mark));
      this.text.focus({ preventScroll: true });
    });
    item.append(make("mark", { className: this.classOf(mark), textContent: this.titleOf(mark.value) }), make("span", { textContent: quotation, dir: "auto" }), remove);
    return item;
  }
}

customElements.define("marked-words", MarkedWords);
