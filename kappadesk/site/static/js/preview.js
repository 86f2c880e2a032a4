// An import's preview: sends what is typed after a pause, and never redraws a field under the person's fingers.
(() => {
  const form = document.getElementById("choices");
  const PAUSE_MS = 600;
  let timer, unsent, typed;

  const isChoice = (element) => element.closest?.("#understood");
  const isText = (element) => isChoice(element) && ["text", "number"].includes(element.type);
  const send = () => document.getElementById("understood").dispatchEvent(new Event("change"));

  for (const name of ["input", "compositionend"]) {
    form.addEventListener(name, ({ target, isComposing }) => {
      if (!isChoice(target)) return;
      if (form.elements.confirmed) form.elements.confirmed.checked = false;
      clearTimeout(timer);
      unsent = true;
      if (isText(target) && !isComposing) timer = setTimeout(send, PAUSE_MS);
    });
  }
  form.addEventListener("focusout", ({ target }) => {
    if (target.type === "date" && unsent) send();
  });
  form.addEventListener("submit", (event) => {
    clearTimeout(timer);
    if (event.submitter?.id !== "update") return;
    event.preventDefault();
    send();
  });
  form.addEventListener("htmx:beforeRequest", ({ target }) => {
    if (target.id !== "understood") return;
    clearTimeout(timer);
    unsent = false;
  });
  form.addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (document.activeElement.type === "date") unsent = true; // a redrawn one would jump back to its first part
    if (unsent) detail.shouldSwap = false; // the reply to the next request will be right
    typed = isText(document.activeElement) && document.activeElement;
  });
  form.addEventListener("htmx:afterSwap", ({ target }) => {
    if (target.id === "understood" && !unsent) form.dispatchEvent(new Event("draft:saved", { bubbles: true }));
    const field = typed && document.getElementById(typed.id);
    if (field && field.value !== typed.value) field.value = typed.value; // the server trims a space that was just typed
  });
})();
