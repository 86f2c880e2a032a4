// Checking drafts: the keys, and a warning before an unsaved edit is left behind.
(() => {
  const stage = document.getElementById("stage");
  const fields = () => [...stage.querySelectorAll("textarea")];
  const arrive = () => {
    document.getElementById("about").focus({ preventScroll: true });
    for (const mark of stage.querySelectorAll(".passage mark")) {
      mark.parentElement.scrollTop = mark.offsetTop - mark.parentElement.clientHeight / 3;
    }
  };

  document.addEventListener("keydown", (event) => {
    if (event.repeat || event.isComposing || event.altKey) return;
    const held = event.ctrlKey || event.metaKey;
    const typing = event.target.matches("textarea");
    if (typing && event.key === "Escape") return document.getElementById("about").focus();
    const key = held ? event.key === "Enter" && "a" : !typing && event.key.toLowerCase();
    const button = [...stage.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
    if (!button) return;
    event.preventDefault();
    button.click();
  });
  stage.addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (button?.id === "edit") fields()[0].focus();
    // A double click must not also decide the next draft, which nobody has read.
    const declined = () => button?.dataset.ask && !confirm(button.dataset.ask);
    if ((button && event.detail > 1) || declined()) event.preventDefault();
  });
  // What is typed while a request is under way would be replaced by its reply.
  stage.addEventListener("htmx:beforeRequest", () => fields().forEach((field) => (field.readOnly = true)));
  stage.addEventListener("htmx:afterRequest", () => fields().forEach((field) => (field.readOnly = false)));
  stage.addEventListener("htmx:afterSwap", arrive);
  addEventListener("beforeunload", (event) => {
    if (fields().some((field) => field.value !== field.defaultValue)) event.preventDefault();
  });
  arrive();
})();
