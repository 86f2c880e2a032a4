// The labelling screen. A key shows the next answer at once; the outbox saves behind it and fetches one more.

import { Outbox, reasonFor, showProblem } from "./labelling-outbox.js";
import { placeGuidelines, forget, nextMatch, readingActions, recall, remember, replaceGuidelines } from "./labelling-reading.js";
import { Task } from "./labelling-task.js";
import { TaskHistory } from "./labelling-history.js";
import { pickTags } from "./tag-box.js";

// Nobody reads an answer this fast: the same key again is a bounce, and another key is a finger on two.
const SAME_KEY_MS = 300;
const OTHER_KEY_MS = 80;
const DOUBLE_CLICK_MS = 600;
// Between recounts the page counts by itself, so that a gold answer moves the numbers as any other does.
const RECOUNT_EVERY = 10;
const LOOK_AGAIN_MS = 30_000;

const byId = (id) => document.getElementById(id);
const tool = (name) => document.querySelector(`.tools [data-do="${name}"]`);
const [stage, note, waiting, removed, unsaved, keysOn] = ["stage", "note", "waiting", "removed", "unsaved", "keys-on"].map(byId);
const settings = byId("labelling").dataset;
const owner = `${settings.project}:${settings.rater}`;
const draftName = (task) => `draft:${owner}:${task.answer}:${task.asks}`;
const tasks = new TaskHistory(settings);
let shown = null;
let nothing = stage.querySelector(".nothing"); // says why the queue is empty
let isExhausted = Boolean(nothing); // the server had no more when last asked
let lastPress = { key: "", time: -Infinity };
let savedCount = 0;
let isLeaving = false;
let isRemoved = false; // from the project

const outbox = new Outbox(settings.save, owner, {
  wantsNext: () => !isExhausted && !isLeaving && tasks.open.length < 2,
  extraFields(entry) {
    const here = [...tasks.open, ...outbox.entries.filter((other) => other !== entry)];
    return [["rater", settings.rater], ["showing", settings.guidelines], ...here.map(({ answer }) => ["besides", answer])];
  },
  replied(entry, reply, askedForNext) {
    unsaved.hidden = true;
    isRemoved = false;
    if (reply.version) takeVersion(entry, reply.version);
    if (reply.guidelines_version) takeGuidelines(reply);
    if (reply.refused) undo(entry, reply);
    else if (reply.sheet) take(Task.from(reply.sheet));
    else if (askedForNext) isExhausted = !outbox.entries.length && Boolean(reply.nothing || tasks.open.length);
    if (reply.nothing) nothing = document.createRange().createContextualFragment(reply.nothing).firstElementChild;
    if (reply.feedback && entry.task) entry.task.element.querySelector(".feedback").innerHTML = reply.feedback;
    if (entry && (reply.nothing || reply.refused || ++savedCount % RECOUNT_EVERY === 0)) htmx.trigger("#progress", "recount");
    show();
  },
  refused: showRefusal,
  failed(problem) {
    if (noteRemoval(problem) || (!outbox.entries.length && tasks.current)) return;
    showProblem(unsaved, problem, settings, outbox);
  },
});

function noteRemoval({ outsider }) {
  if (!outsider) return false;
  isRemoved = unsaved.hidden = true;
  document.querySelector("dialog[open]")?.close();
  say("");
  show();
  return true;
}

/** What is entered on an unlabelled answer outlives the tab, and is there when the answer comes again. */
function keepDraft(task) {
  if (task?.saved !== null || task.isSkipped || task.kept === task.draft) return; // an idle tab overwrites nothing
  task.kept = task.draft;
  remember(draftName(task), task.kept);
}

/** Later changes from this page replace the labels that it has just saved, and no others. */
function takeVersion(entry, version) {
  if (entry.task) entry.task.version = version;
  outbox.amend(entry, "replaces", version);
}

function take(task) {
  const draft = recall(draftName(task));
  if (draft) task.restore(draft);
  tasks.open.push(task);
  nothing = null;
}

function takeGuidelines(reply) {
  settings.guidelines = reply.guidelines_version;
  replaceGuidelines(reply.guidelines);
  if (shown) placeGuidelines(shown);
  byId("new-guidelines").hidden = false;
}

const canFlag = (task) => Boolean(task) && "references" in task.element.dataset;

function show() {
  const task = isRemoved ? undefined : tasks.current;
  const element = task?.element ?? (isRemoved ? removed : isExhausted && nothing ? nothing : waiting);
  if (task !== shown || element.parentNode !== stage) {
    if (!shown && task && lastPress.key) lastPress.time = performance.now(); // it comes unannounced, after a wait
    if (shown && task && shown.asks[0] !== task.asks[0]) byId("hint").textContent = settings.newPass;
    shown?.setWatched(false);
    shown = task;
    if (task) placeGuidelines(task);
    if (element.parentNode !== stage) stage.replaceChildren(element);
    if (scrollY) scrollTo(0, 0);
    if (!document.querySelector("dialog[open]")) (element.querySelector(".reading") ?? element).focus({ preventScroll: true });
    task?.setWatched(!document.hidden);
    note.value = task?.note ?? "";
  }
  task?.element.classList.toggle("locked", task.isLocked);
  tool("skip").disabled = !task;
  note.disabled = tool("tags").disabled = !task || task.isLocked;
  byId("tags").textContent = task?.tags.join(", ") ?? "";
  tool("flag").hidden = !canFlag(task);
  tool("forward").hidden = !tasks.stepsBack;
  byId("revisiting").hidden = !tasks.stepsBack || Boolean(task?.isSkipped);
  byId("was-skipped").hidden = !task?.isSkipped;
  if (task?.isSkipped) byId("was-skipped").lastElementChild.textContent = task.skip.reason;
  tool("confirm").hidden = !task?.rows.length || Boolean(task.firstOpenRow) || task.isLocked || !(task.isChanged || task.saved === null);
}

function say(hint, last = "", tone = "") {
  byId("hint").textContent = hint;
  byId("last").hidden = !last;
  Object.assign(byId("last").lastElementChild, { textContent: last, className: `grade ${tone}` });
}

function showRefusal(refusal) {
  const notice = byId("refusal").content.firstElementChild.cloneNode(true);
  notice.querySelector("[data-reason]").textContent = refusal.reason;
  notice.querySelector("[data-about]").textContent = refusal.about;
  const sent = new URLSearchParams(refusal.fields);
  const [criteria, parts, values] = ["criterion", "part", "value"].map((name) => sent.getAll(name));
  const choices = values.length > 1 ? values.map((value, index) => `${`${criteria[index]} ${parts[index]}`.trim()}: ${value}`) : [];
  notice.querySelector("[data-work]").textContent = [...choices, ...sent.getAll("tags"), sent.get("note") && `“${sent.get("note")}”`].filter(Boolean).join(" · ");
  notice.querySelector("[data-replace]").hidden = !refusal.replaceable;
  notice.addEventListener("click", ({ target }) => {
    if (!target.matches("button")) return;
    const { answer, action, fields, about } = refusal;
    if (target.matches("[data-replace]")) outbox.add({ answer, action, about, fields: fields.filter(([name]) => name !== "replaces") });
    outbox.dismiss(refusal);
    notice.remove();
  });
  byId("refusals").append(notice);
}

function undo({ task, action, savedBefore }, { replaceable }) {
  if (task && action === "label") task.saved = savedBefore;
  if (task && replaceable) task.version = ""; // the person has been told, so choosing again is meant
  say("");
}

function post(task, action, fields, words, tone = "") {
  const entry = outbox.add({ answer: task.answer, action, fields, about: `(${task.question} — ${words})` });
  Object.assign(entry, { task, savedBefore: task.saved });
  say("", words, tone);
  isExhausted = false;
}

function countOne() {
  for (const figure of byId("progress").querySelectorAll("[data-count]")) {
    const count = Math.min(Number(figure.dataset.count) + 1, figure.dataset.most ?? Infinity);
    figure.textContent = count.toLocaleString("en");
    figure.dataset.count = count;
    if (figure.dataset.most) byId("progress").querySelector("progress").value = count;
  }
}

function save(task) {
  if (task.saved === task.state || task.isLocked) return;
  const choices = task.choices.flatMap(([criterion, part, value]) => [["criterion", criterion], ["part", part], ["value", value]]);
  const fields = [...choices, ["note", task.note], ["seconds", task.seconds], ["feedback", task.isPractice ? "1" : ""]];
  fields.push(["guidelines_version", settings.guidelines], ["replaces", task.version], ...task.tags.map((name) => ["tags", name]));
  const button = task.onlyChoice;
  const said = button?.dataset.said ?? button?.querySelector("b").textContent ?? settings.labelled;
  post(task, "label", fields, said, button?.classList[1]);
  if (task.saved === null && !task.isPractice) countOne();
  forget(draftName(task));
  task.saved = task.state;
}

function saveSkip(task, reason) {
  const fields = [["note", `${reason}\n${task.note}`], ["replaces", task.skip ? "" : "0"], ...task.asks.map((name) => ["criterion", name])];
  post(task, "skip", fields, settings.skipped);
  forget(draftName(task));
  task.skip = { reason, note: task.note };
}

/** Before the person leaves an answer without finishing it. False where a change has left a choice open. */
function keepChanges(task) {
  if (task?.isChanged && task.firstOpenRow) return false;
  if (task?.isChanged) save(task);
  else if (task?.isSkipped && task.note !== task.skip.note) saveSkip(task, task.skip.reason);
  keepDraft(task);
  return true;
}

function goOn(key) {
  lastPress = { key, time: performance.now() };
  if (!tasks.stepsBack) isExhausted = false;
  tasks.advance();
}

function finish(task, key) {
  const awaitsFeedback = task.isPractice && task.saved === null;
  save(task);
  if (awaitsFeedback) lastPress = { key, time: performance.now() };
  else goOn(key);
}

const isBounce = (key) => performance.now() - lastPress.time < (key === lastPress.key ? SAME_KEY_MS : OTHER_KEY_MS);

function choose(button) {
  const key = button.dataset.key || button.value;
  if (isBounce(key) || shown.isLocked) return;
  const wasOpen = Boolean(shown.firstOpenRow);
  shown.choose(button);
  if (shown.rows.length === 1 || (wasOpen && !shown.firstOpenRow)) finish(shown, key);
  else shown.revealActive();
}

function openDialog(id) {
  for (const field of byId(id).querySelectorAll("form input")) field.value = shown.typed[id] ?? "";
  byId(id).showModal();
  byId(id).querySelector("[data-first-focus]").focus();
}

/** What was typed in a dialog, which is now being sent. */
function takeTyped(id) {
  delete shown.typed[id];
  keepDraft(shown);
  return byId(id).querySelector("input").value.trim();
}

function skip(picked, key) {
  byId("skip").close();
  saveSkip(shown, [picked, takeTyped("skip")].filter(Boolean).join(": "));
  goOn(key);
}

const isTyping = () => document.activeElement.matches("input, textarea, dialog *");

const actions = {
  ...readingActions,
  confirm() {
    if (!shown || isBounce("Enter")) return;
    if ("tooMany" in shown.element.dataset) return actions.skip();
    if (!shown.firstOpenRow) return finish(shown, "Enter");
    say(settings.incomplete);
    shown.activate(shown.firstOpenRow);
    shown.revealActive();
  },
  async back() {
    if (!keepChanges(shown)) return actions.confirm();
    const found = await tasks.goBack(isTyping).catch((problem) => void (noteRemoval(problem) || say(reasonFor(problem, settings))));
    if (found === false) say(settings.first);
    refresh();
  },
  forward() {
    if (!keepChanges(shown)) return actions.confirm();
    if (tasks.stepsBack || shown?.isLocked) tasks.advance();
  },
  skip: () => shown && (shown.saved === null ? openDialog("skip") : say(settings.noSkip)),
  flag: () => canFlag(shown) && openDialog("flag"),
  tags() {
    const task = shown;
    if (!task || task.isLocked) return;
    pickTags(task.tags, (tags) => {
      task.tags = tags;
      keepDraft(task);
      show();
    });
  },
  help: () => openDialog("help"),
  note: () => note.focus(),
  dismiss: (button) => (button.parentNode.hidden = true),
  up: () => shown.move(-1),
  down: () => shown.move(1),
  retry() {
    isExhausted = false;
    outbox.send();
  },
};
const KEYS = {
  Enter: "confirm", ArrowLeft: "back", Backspace: "back", ArrowRight: "forward", ArrowUp: "up", ArrowDown: "down",
  s: "skip", f: "flag", n: "note", t: "tags", r: "raw", h: "marks", g: "guidelines", c: "foldAll", "/": "search", "?": "help",
};

/** After anything that the person does: the screen first, then the network. */
function refresh() {
  show();
  if (!outbox.failures) outbox.send();
}

function leaveField(event) {
  if (event.key === "Enter" && event.target.matches(".search input")) return nextMatch(event.target);
  if (event.key !== "Enter" && event.key !== "Escape") return;
  event.preventDefault();
  shown?.element.querySelector(".reading").focus({ preventScroll: true });
}

document.addEventListener("keydown", (event) => {
  const { target } = event;
  if (event.isComposing || event.keyCode === 229 || event.ctrlKey || event.metaKey || event.altKey) return;
  const dialog = document.querySelector("dialog[open]");
  if (target.matches("input:not([type=checkbox]), textarea, select")) return !dialog && target.matches("input") && leaveField(event);
  if (event.key === "Enter" && target.closest("button, a, summary")) return event.repeat && event.preventDefault();
  if (!keysOn.checked) return;
  // On a French keyboard the row of digits gives other signs.
  const digit = /^\d$/.test(event.key) ? event.key : !event.shiftKey && event.code.match(/^Digit(\d)$/)?.[1];
  if (dialog) return digit && !event.repeat && dialog.querySelector(`[data-key="${digit}"]`)?.click();
  const action = KEYS[event.key.length === 1 ? event.key.toLowerCase() : event.key];
  const moves = action === "up" || action === "down";
  if ((!digit && !action) || (moves && !(shown?.rows.length > 1))) return;
  event.preventDefault();
  if (event.repeat && !moves) return;
  if (!digit) actions[action]();
  else if (shown?.buttonFor(digit)) choose(shown.buttonFor(digit));
  refresh();
});

document.addEventListener("click", ({ target, detail: clicks }) => {
  const button = target.closest("button");
  if (!button || (clicks > 1 && performance.now() - lastPress.time < DOUBLE_CLICK_MS)) return;
  if (button.matches(".option")) choose(button);
  else if (button.matches("[data-close]")) button.closest("dialog").close();
  else if (button.matches("#skip [data-key]")) skip(button.lastElementChild.textContent, button.dataset.key);
  else actions[button.dataset.do]?.(button);
  refresh();
});

document.addEventListener("submit", ({ target }) => {
  if (target.closest("#skip")) skip("", "Enter");
  if (target.closest("#flag")) post(shown, "flag", [["note", takeTyped("flag")]], settings.flagged);
  refresh();
});

document.addEventListener("focusin", ({ target }) => target.closest(".choice") && shown.activate(target.closest(".choice")));
for (const dialog of document.querySelectorAll("dialog")) {
  dialog.querySelector("form")?.addEventListener("input", ({ target }) => {
    shown.typed[dialog.id] = target.value;
    keepDraft(shown);
  });
  dialog.addEventListener("close", () => document.activeElement.matches("body, dialog *") && stage.querySelector(".reading")?.focus({ preventScroll: true }));
}
note.addEventListener("input", () => {
  shown.note = note.value;
  keepDraft(shown);
  show();
});
keysOn.checked = recall("keys") !== "false";
keysOn.addEventListener("change", () => remember("keys", keysOn.checked));

async function keepAlive() {
  if (await tasks.keepAlive().catch((problem) => void noteRemoval(problem))) say(settings.lost);
}
for (const sign of ["keydown", "pointermove", "pointerdown", "wheel", "focus"]) addEventListener(sign, keepAlive, { passive: true });
document.addEventListener("visibilitychange", () => {
  shown?.setWatched(!document.hidden);
  if (document.hidden) keepDraft(shown); // a phone may close a hidden tab without a word
});
addEventListener("online", () => outbox.send());
addEventListener("focus", () => outbox.send());
addEventListener("beforeunload", (event) => outbox.isAtRisk && event.preventDefault());
addEventListener("pagehide", () => {
  isLeaving = true;
  keepChanges(shown);
  outbox.send();
  tasks.giveBack();
});
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
setInterval(() => !shown && !document.hidden && actions.retry(), LOOK_AGAIN_MS);

// The server does not know yet what an earlier visit left unsent, and may offer that answer again.
const first = stage.querySelector(".task");
if (first && !outbox.entries.some(({ answer, action }) => answer === first.dataset.answer && action !== "flag")) take(new Task(first));
if (outbox.entries.length) isExhausted = false;
refresh();
