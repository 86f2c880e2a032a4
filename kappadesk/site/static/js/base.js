// What every page shares: the menu, the theme, confirmations, copying, and htmx failures in plain sight.
(() => {
  const toast = document.getElementById("toast");
  const showProblem = (event, text) => {
    if (event.target.closest?.("[data-own-errors]")) return;
    toast.textContent = text;
    toast.hidden = false;
  };
  document.addEventListener("htmx:responseError", (event) => {
    const { xhr } = event.detail;
    const isOurs = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
    showProblem(event, isOurs ? xhr.responseText : toast.dataset.offline);
  });
  document.addEventListener("htmx:sendError", (event) => showProblem(event, toast.dataset.offline));
  document.addEventListener("htmx:afterRequest", (event) => {
    if (event.detail.successful) toast.hidden = true;
  });

  document.addEventListener("click", ({ target }) => {
    if (target === toast) toast.hidden = true;
    for (const menu of document.querySelectorAll("details.menu[open]")) {
      if (!menu.contains(target)) menu.open = false;
    }
    if (target.closest("[data-switch-theme]")) {
      const root = document.documentElement;
      const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
      root.dataset.theme = localStorage.kappadeskTheme = isDark ? "light" : "dark";
    }
    const copier = target.closest("[data-copy]");
    if (copier) {
      const field = document.getElementById(copier.dataset.copy);
      field.select();
      navigator.clipboard?.writeText(field.value).then(() => (copier.textContent = copier.dataset.copied));
    }
  });
  document.addEventListener("keydown", ({ key }) => {
    if (key === "Escape") document.querySelector("details.menu[open]")?.removeAttribute("open");
  });
  document.addEventListener("submit", (event) => {
    const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
    if (question && !confirm(question)) event.preventDefault();
  });
  document.addEventListener("change", ({ target }) => {
    if (target.matches("[data-submit-on-change]")) target.form.requestSubmit();
  });
  document.querySelector(".top .tabs [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
})();
