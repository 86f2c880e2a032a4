// The side-by-side screen. One pair is fetched ahead, so that a key press shows the next at once.
import { Outbox, csrfToken, showProblem } from "./labelling-outbox.js";

const byId = (id) => document.getElementById(id);
const settings = byId("pairs").dataset;
const [stage, note, hint, unsaved] = ["stage", "note", "hint", "unsaved"].map(byId);
const button = (action) => document.querySelector(`[data-do="${action}"]`);
const KEPT = 50; // pairs to look back on

const pairs = []; // {element, token, choice, seconds}; those that have a choice come first
let place = 0; // in `pairs`, or just past them
let exhausted = false;
let shownAt = 0;
let guidelines;

const unchosen = () => pairs.filter((pair) => !pair.choice);
const draftKey = (pair) => `kappadesk-pair-note:${pair.token}`;

function show() {
  const pair = pairs[place];
  const isOver = !pair && exhausted && !outbox.entries.length;
  [stage.hidden, byId("nothing").hidden] = [isOver, !isOver];
  button("forward").hidden = !pair?.choice;
  for (const each of document.querySelectorAll("[data-choice]")) each.setAttribute("aria-pressed", each.dataset.choice === pair?.choice);
  if (pair && stage.firstElementChild === pair.element) return;
  stage.replaceChildren(pair?.element ?? settings.waiting);
  stage.scrollTop = 0;
  note.value = pair ? (sessionStorage.getItem(draftKey(pair)) ?? "") : "";
  note.disabled = !pair;
  hint.textContent = pair?.choice ? settings.lookingBack : "";
  shownAt = performance.now();
  if (!byId("nothing").contains(document.activeElement)) (isOver ? byId("nothing") : stage).focus();
  const version = Number(pair?.element.dataset.guidelines);
  if (version > guidelines) {
    hint.textContent = settings.newGuidelines;
    pair.element.querySelector("[data-guidelines-text]")?.setAttribute("open", "");
  }
  if (pair) guidelines = Math.max(guidelines ?? 0, version);
}

function choose(choice) {
  const pair = pairs[place];
  if (!pair) return;
  pair.choice = choice;
  pair.seconds += (performance.now() - shownAt) / 1000;
  const fields = [["note", note.value], ["seconds", pair.seconds.toFixed(1)], ["showing", guidelines]];
  const about = [pair.element.querySelector(".asked").textContent.slice(0, 80), note.value].filter(Boolean).join(" · ");
  outbox.add({ answer: pair.token, action: choice, fields, about });
  if (pairs.length > KEPT) sessionStorage.removeItem(draftKey(pairs.shift()));
  place = pairs.length - unchosen().length;
  show();
  outbox.send();
}

function move(step) {
  if (place + step < 0) hint.textContent = settings.first;
  else if (step < 0 || pairs[place]?.choice) {
    place += step;
    show();
  }
}

const outbox = new Outbox(settings.save, `pairs:${settings.project}:${settings.rater}`, {
  wantsNext: () => !exhausted && unchosen().length < 2,
  extraFields: () => [
    ["rater", settings.rater],
    ...[...unchosen().map((pair) => pair.token), ...outbox.entries.map((entry) => entry.answer)].map((token) => ["besides", token]),
  ],
  replied(_entry, reply, askedForNext) {
    unsaved.hidden = true;
    if ("own" in reply) byId("own").textContent = reply.own;
    if (reply.sheet) {
      const element = document.createRange().createContextualFragment(reply.sheet).firstElementChild;
      pairs.push({ element, token: element.dataset.token, seconds: 0 });
    } else if (askedForNext && !reply.refused) exhausted = true;
    show();
  },
  refused(refusal) {
    const notice = byId("refusal").content.firstElementChild.cloneNode(true);
    notice.querySelector("[data-reason]").textContent = refusal.reason;
    notice.querySelector("[data-about]").textContent = refusal.about;
    notice.querySelector("button").addEventListener("click", () => {
      outbox.dismiss(refusal);
      notice.remove();
    });
    byId("refusals").append(notice);
  },
  failed: (problem) => showProblem(unsaved, problem, settings, outbox),
});

const actions = {
  back: () => move(-1),
  forward: () => move(1),
  differences: () => button("differences").setAttribute("aria-pressed", stage.classList.toggle("show-differences")),
  note: () => note.focus(),
  retry() {
    exhausted = false;
    outbox.send();
  },
};
const CHOICES = { 1: "left", 2: "tie", 3: "right", s: "skip" };
const KEYS = { arrowleft: "back", arrowright: "forward", d: "differences", n: "note" };

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.target.closest(".top")) return;
  if (event.target === note) {
    if (["Enter", "Escape"].includes(event.key)) stage.focus();
    return;
  }
  const key = /^Digit\d$/.test(event.code) ? event.code.at(-1) : event.key.toLowerCase();
  if (!(key in CHOICES || key in KEYS)) return;
  event.preventDefault();
  if (event.repeat) return; // a held key would choose on pairs that nobody has read
  if (key in CHOICES) choose(CHOICES[key]);
  else actions[KEYS[key]]();
});
document.addEventListener("click", (event) => {
  const pressed = event.target.closest("[data-choice], [data-do]")?.dataset;
  if (pressed?.do) actions[pressed.do]();
  else if (pressed && event.detail < 2) choose(pressed.choice); // a double click's second half would land on the next pair
});
note.addEventListener("input", () => sessionStorage.setItem(draftKey(pairs[place]), note.value));
addEventListener("online", () => outbox.send());
addEventListener("beforeunload", (event) => outbox.isAtRisk && event.preventDefault());
addEventListener("pagehide", () => {
  const held = unchosen().flatMap(({ element: { dataset } }) => [["token", dataset.token], ["receipt", dataset.receipt]]);
  navigator.sendBeacon(settings.leave, new URLSearchParams([["csrfmiddlewaretoken", csrfToken()], ...held]));
});

show();
outbox.send();
