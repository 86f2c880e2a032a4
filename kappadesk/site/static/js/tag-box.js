// The box for picking and making failure tags. Typing narrows the list, and Enter takes its first line.

const fold = (text) => text.toLowerCase();
let known = []; // [name, description], as last heard; a name that is typed works without them

/** Opens the box with these tags chosen, and calls `changed` with the new ones each time. Resolves when it closes. */
export function pickTags(tags, changed = () => {}) {
  const box = document.getElementById("tag-box");
  const [field, list, line] = ["input", "ul", "template"].map((name) => box.querySelector(name));
  let chosen = [...tags];

  function draw() {
    const typed = field.value.trim().replace(/\s+/g, " ");
    const all = [...known, ...[...new Set([...tags, ...chosen])].filter((name) => !known.some(([own]) => own === name)).map((name) => [name])];
    const exact = all.filter(([name]) => fold(name) === fold(typed));
    const partly = all.filter((tag) => !exact.includes(tag) && fold(tag[0]).includes(fold(typed)));
    const shown = [...exact, ...partly, ...(typed && !exact.length ? [[typed, box.dataset.new]] : [])];
    const focused = list.querySelector(":focus")?.value;
    list.replaceChildren(...shown.map(([name, description]) => {
      const item = line.content.firstElementChild.cloneNode(true);
      Object.assign(item.querySelector("input"), { value: name, checked: chosen.includes(name) });
      item.querySelector("b").textContent = name;
      item.querySelector("small").textContent = description ?? "";
      return item;
    }));
    list.classList.toggle("narrowed", Boolean(typed));
    [...list.querySelectorAll("input")].find(({ value }) => value === focused)?.focus();
  }

  function toggle(name) {
    chosen = chosen.includes(name) ? chosen.filter((other) => other !== name) : [...chosen, name];
    changed(chosen);
    if (!field.value) return;
    field.value = "";
    field.focus();
    draw();
  }

  function finish() {
    const first = field.value.trim() && list.querySelector("input");
    if (first && !first.checked) toggle(first.value);
    box.close();
  }

  box.onkeydown = (event) => {
    event.stopPropagation();
    if (event.isComposing || event.keyCode === 229 || event.target.matches("button")) return;
    const stops = [field, ...list.querySelectorAll("input")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step && event.key !== "Enter") return;
    event.preventDefault();
    if (step) stops[stops.indexOf(event.target) + step]?.focus();
    else if (event.repeat) return;
    else if (field.value.trim()) toggle((event.target === field ? stops[1] : event.target).value);
    else box.close();
  };
  field.oninput = draw;
  list.onchange = ({ target }) => toggle(target.value);
  box.querySelector("button").onclick = finish;
  field.value = "";
  draw();
  box.showModal();
  fetch(box.dataset.names).then((reply) => reply.json()).then((reply) => (known = reply.tags)).then(() => box.open && draw(), () => {});
  return new Promise((resolve) => box.addEventListener("close", () => resolve(chosen), { once: true }));
}
