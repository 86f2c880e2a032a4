// Aids to reading: the raw view, highlights, guidelines, and folding and searching the contexts.

const main = document.getElementById("main");
let guidelines = document.getElementById("guidelines");
const MOST_MATCHES = 500;

export function remember(name, value) {
  try {
    localStorage[`kappadesk-${name}`] = value;
  } catch {
    // A preference is not worth an error.
  }
}
export const forget = (name) => localStorage.removeItem(`kappadesk-${name}`);
export const recall = (name) => localStorage.getItem(`kappadesk-${name}`);

for (const name of ["show-raw", "no-marks"]) main.classList.toggle(name, recall(name) === "true");
const rememberToggles = () => guidelines?.addEventListener("toggle", ({ target }) => remember("guidelines", target.open));
if (guidelines) guidelines.open = (recall("guidelines") ?? String(innerWidth > 900)) === "true";
rememberToggles();

/** A new version comes unfolded. */
export function replaceGuidelines(html) {
  guidelines?.remove();
  guidelines = document.createRange().createContextualFragment(html).firstElementChild;
  rememberToggles();
}

/** The guidelines move from task to task. Where there are parts to label, those come first. */
export function placeGuidelines({ element }) {
  if (!guidelines) return;
  if (element.matches(".with-parts")) element.querySelector(".reading").append(guidelines);
  else element.querySelector(".beside").prepend(guidelines);
}

export const readingActions = {
  raw: () => remember("show-raw", main.classList.toggle("show-raw")),
  marks: () => remember("no-marks", main.classList.toggle("no-marks")),
  fold: (button) => button.closest(".passage").classList.toggle("folded"),
  foldAll() {
    const unfold = main.querySelector(".passage.folded");
    for (const passage of main.querySelectorAll(".passage:has(.fold)")) passage.classList.toggle("folded", !unfold);
  },
  guidelines() {
    if (guidelines?.toggleAttribute("open")) guidelines.scrollIntoView({ block: "nearest" });
  },
  search: () => main.querySelector(".search input")?.focus(),
};

function markMatches(paragraph, pattern) {
  const text = paragraph.textContent;
  const pieces = [];
  let done = 0;
  for (const match of pattern ? text.matchAll(pattern) : []) {
    if (pieces.length >= 2 * MOST_MATCHES) break;
    pieces.push(text.slice(done, match.index), Object.assign(document.createElement("mark"), { textContent: match[0] }));
    done = match.index + match[0].length;
  }
  paragraph.replaceChildren(...pieces, text.slice(done));
  return pieces.length > 0;
}

/** Goes to the next match, and round again after the last. */
export function nextMatch(field) {
  const contexts = field.closest(".contexts");
  const matches = [...contexts.querySelectorAll("mark")];
  const index = (matches.findIndex((match) => match.matches(".current")) + 1) % matches.length;
  matches.forEach((match, at) => match.classList.toggle("current", at === index));
  matches[index]?.scrollIntoView({ block: "nearest" });
  contexts.querySelector("output").value = field.value.trim() && (matches.length ? `${index + 1} / ${matches.length}` : "0");
}

main.addEventListener("input", ({ target }) => {
  if (!target.matches(".search input")) return;
  const wanted = target.value.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+");
  for (const passage of target.closest(".contexts").querySelectorAll(".passage")) {
    const pattern = wanted && new RegExp(wanted, "giu");
    for (const title of passage.querySelectorAll(".source b")) markMatches(title, pattern);
    const found = markMatches(passage.querySelector(".plain"), pattern);
    if (passage.querySelector(".fold")) passage.classList.toggle("folded", !found);
  }
  nextMatch(target);
});
