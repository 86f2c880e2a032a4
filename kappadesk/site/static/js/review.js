// Review by keyboard. A form with data-save is sent in the background, and the page that follows replaces this one.
// Without this script the same forms and links still work.
(() => {
  const DOUBLE_PRESS_MS = 400; // the same choice so soon after the page changed is a doubled key or click
  const TIMEOUT_MS = 15000;
  const main = document.getElementById("main");
  const currentCase = () => main.querySelector("[data-case]")?.dataset.case;
  let last = { choice: "", at: -Infinity };
  let unsaved = null;

  function show(page, url, button) {
    const before = currentCase();
    const drafts = [...main.querySelectorAll("textarea[id]")].filter((field) => field.form !== button?.form);
    main.replaceChildren(...page.childNodes);
    history.replaceState(null, "", url);
    unsaved = null;
    const isSameCase = before && before === currentCase();
    for (const { id, value } of isSameCase ? drafts : []) {
      const field = document.getElementById(id);
      if (field) field.value = value;
    }
    const same = isSameCase && button && document.getElementById(button.id);
    same?.closest?.("details")?.setAttribute("open", "");
    (same || main.querySelector("h1")).focus({ preventScroll: true });
    if (!isSameCase) scrollTo(0, 0);
  }

  // Gives the page's <main> and address, or throws the reason in words.
  async function load(url, body) {
    const { offline, failed } = document.getElementById("unsaved").dataset;
    // With this header, a refusal comes as one line of text.
    const options = { headers: { "HX-Request": "true" }, signal: AbortSignal.timeout(TIMEOUT_MS) };
    let response, text;
    try {
      response = await fetch(url, body ? { ...options, method: "POST", body } : options);
      text = await response.text();
    } catch {
      throw new Error(offline);
    }
    if (response.headers.get("Content-Type")?.startsWith("text/plain")) throw new Error(text);
    const page = new DOMParser().parseFromString(text, "text/html").querySelector("main.review");
    if (!response.ok || !page) throw new Error(failed);
    return [page, response.url];
  }

  async function whileBusy(work) {
    if (main.ariaBusy === "true") return;
    main.ariaBusy = "true";
    try {
      await work();
    } finally {
      main.ariaBusy = "false";
    }
  }

  async function save(button) {
    const body = new URLSearchParams(new FormData(button.form, button));
    // Signing in again, in another tab, changes the token.
    const token = document.cookie.match(/(?:^|; )kappadesk_csrf=([^;]+)/)?.[1];
    if (token) body.set("csrfmiddlewaretoken", token);
    main.querySelector(".sending")?.classList.remove("sending");
    button.classList.add("sending");
    try {
      show(...(await load(button.form.getAttribute("action"), body)), button);
      last = { choice: button.value, at: performance.now() };
    } catch (error) {
      unsaved = button;
      const notice = document.getElementById("unsaved");
      notice.querySelector("[data-reason]").textContent = error.message;
      notice.hidden = false;
    }
  }

  const retry = () => unsaved && whileBusy(() => save(unsaved));

  main.addEventListener("submit", (event) => {
    if (!event.target.matches("[data-save]")) return;
    event.preventDefault();
    const isDoublePress = event.submitter.value === last.choice && performance.now() - last.at < DOUBLE_PRESS_MS;
    if (!isDoublePress) whileBusy(() => save(event.submitter));
  });

  main.addEventListener("click", (event) => {
    if (event.target.closest("[data-retry]")) retry();
    const link = event.target.closest("a[data-key]");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey || unsaved) return;
    event.preventDefault();
    whileBusy(() => load(link.href).then((loaded) => show(...loaded), () => location.assign(link.href)));
  });

  document.addEventListener("keydown", (event) => {
    if (event.isComposing || event.keyCode === 229 || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.matches("textarea, input, select")) {
      if (event.key === "Escape") event.target.blur();
      return;
    }
    if (event.repeat && event.key === "Enter") event.preventDefault();
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const control = [...main.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
    if (!control) return;
    event.preventDefault();
    if (event.repeat) return;
    if (control.matches("textarea")) control.focus();
    else control.click();
  });

  addEventListener("online", retry);
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
})();
