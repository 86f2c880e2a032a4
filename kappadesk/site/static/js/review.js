// Review by keyboard. A form with data-save is sent in the background, and the page that follows replaces this one.
// Without this script the same forms and links still work.
(() => {
  const DOUBLE_PRESS_MS = 400; // the same choice so soon after the page changed is a doubled key or click
  const TIMEOUT_MS = 15000;
  const main = document.getElementById("main");
  const currentCase = () => main.querySelector("[data-case]")?.dataset.case;
  const keyedNote = () => main.querySelector("textarea[data-key]");
  let last = { choice: "", at: -Infinity };
  let unsaved = []; // the buttons that were pressed on this page, until the server has each

  // `sentNote` is what the note held when it was saved.
  function show(page, url, button, sentNote = "") {
    const before = currentCase();
    const typing = document.activeElement === keyedNote() && keyedNote();
    main.replaceChildren(...page.childNodes);
    main.dispatchEvent(new Event("draft:restore"));
    history.replaceState(null, "", url);
    const isSameCase = before && before === currentCase();
    const same = isSameCase && button && document.getElementById(button.id);
    same?.closest?.("details")?.setAttribute("open", "");
    (same || main.querySelector("h1")).focus({ preventScroll: true });
    if (!isSameCase) scrollTo(0, 0);
    // Typing that began during the save goes on, or its letters would be taken for keys.
    const note = typing && keyedNote();
    if (!note) return;
    const isContinued = !isSameCase && typing.value.startsWith(sentNote);
    note.value = isSameCase ? typing.value : note.value + typing.value.slice(isContinued ? sentNote.length : 0);
    note.dispatchEvent(new Event("input", { bubbles: true }));
    note.focus();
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

  function send(button) {
    const body = new URLSearchParams(new FormData(button.form, button));
    // Against a judge, one note serves the settlement and the cause.
    const note = keyedNote();
    if (!body.has("note") && note && note.value !== note.defaultValue) body.set("note", note.value);
    // Signing in again, in another tab, changes the token.
    const token = document.cookie.match(/(?:^|; )kappadesk_csrf=([^;]+)/)?.[1];
    if (token) body.set("csrfmiddlewaretoken", token);
    return load(button.form.getAttribute("action"), body);
  }

  // The page stays until all is saved, so a key that is pressed meanwhile is about the answer on screen.
  async function save() {
    try {
      while (unsaved.length) {
        const [button] = unsaved;
        const sentNote = keyedNote()?.value;
        const loaded = await send(button);
        button.form.dispatchEvent(new Event("draft:saved", { bubbles: true }));
        unsaved.shift();
        last = { choice: button.value, at: performance.now() };
        if (!unsaved.length) show(...loaded, button, sentNote);
      }
    } catch (error) {
      const notice = document.getElementById("unsaved");
      notice.querySelector("[data-reason]").textContent = error.message;
      notice.hidden = false;
    }
  }

  const retry = () => unsaved.length && whileBusy(save);

  main.addEventListener("submit", (event) => {
    const { target: form, submitter: button } = event;
    if (!form.matches("[data-save]")) return;
    event.preventDefault();
    const underWay = main.ariaBusy === "true" ? unsaved.slice(0, 1) : [];
    const isDoublePress = button.value === last.choice && performance.now() - last.at < DOUBLE_PRESS_MS;
    if (isDoublePress || underWay.includes(button)) return;
    // A second settlement could be a correction, or be meant for the next answer. Neither is guessed.
    const isAmbiguous = underWay[0]?.form === form && form.elements.replaces;
    if (isAmbiguous || (main.ariaBusy === "true" && !underWay.length)) {
      const toast = document.getElementById("toast");
      toast.textContent = document.getElementById("unsaved").dataset.early;
      toast.hidden = false;
      return;
    }
    document.getElementById("toast").hidden = true;
    unsaved = [...underWay, ...unsaved.slice(underWay.length).filter((each) => each.form !== form), button];
    form.querySelector(".sending")?.classList.remove("sending");
    button.classList.add("sending");
    whileBusy(save);
  });

  main.addEventListener("click", (event) => {
    if (event.target.closest("[data-retry]")) retry();
    const link = event.target.closest("a[data-key]");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey || (unsaved.length && main.ariaBusy !== "true")) return;
    event.preventDefault();
    const note = keyedNote()?.value;
    whileBusy(() => load(link.href).then((loaded) => show(...loaded, null, note), () => location.assign(link.href)));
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
  addEventListener("beforeunload", (event) => unsaved.length && event.preventDefault());
})();
