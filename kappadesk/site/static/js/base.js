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
  // The server does a repeated form once. After going back, or an edit, the same fields are meant anew.
  let nonce = Math.random();
  for (const type of ["pagehide", "input", "draft:restore"]) addEventListener(type, () => (nonce = Math.random()), true);
  document.addEventListener("formdata", ({ formData }) => {
    if (formData.has("csrfmiddlewaretoken")) formData.set("form_nonce", nonce);
  });
  document.addEventListener("change", ({ target }) => {
    if (target.matches("[data-submit-on-change]")) target.form.requestSubmit();
  });
  // A newer report would wipe what the reader has typed, chosen or unfolded, so then it is offered instead.
  let isAtWork = false;
  document.addEventListener("input", ({ target }) => (isAtWork ||= !!target.closest("main")));
  document.addEventListener("click", ({ target }) => (isAtWork ||= !!target.closest("main summary")));
  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    const notice = detail.requestConfig.elt.closest("[data-renews]")?.parentElement;
    if (!notice || !isAtWork) return;
    detail.shouldSwap = false;
    notice.querySelector("[data-until-ready]").hidden = true;
    notice.querySelector("[data-once-ready]").hidden = false;
  });
  for (const tab of document.querySelectorAll(".tabs [aria-current]")) {
    const [own, bar] = [tab, tab.parentElement].map((each) => each.getBoundingClientRect());
    tab.parentElement.scrollLeft += (own.left + own.right - bar.left - bar.right) / 2;
  }

  // On a phone, a table that does not fit is stacked: a block for each row, and each cell under its column's title.
  const phone = matchMedia("(max-width: 40rem)");
  const fitting = new ResizeObserver((entries) =>
    requestAnimationFrame(() => {
      for (const { target: box } of entries) {
        const table = box.querySelector("table");
        table.classList.remove("stacked");
        if (!phone.matches || box.scrollWidth <= box.clientWidth + 1) continue;
        const titles = [...(table.tHead?.rows[0].cells ?? [])].map((cell) => cell.textContent.trim());
        for (const cell of table.querySelectorAll("tbody td")) cell.dataset.title = titles[cell.cellIndex] ?? "";
        table.classList.add("stacked");
      }
    }),
  );
  document.addEventListener("htmx:load", () => {
    fitting.disconnect();
    for (const table of document.querySelectorAll(".scroll > table:not(.matrix, :has(.plot, [colspan]))")) fitting.observe(table.parentElement);
  });
})();
