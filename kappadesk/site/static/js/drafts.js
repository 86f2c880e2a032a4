// Keeps what is typed into any form that posts until it is saved, so that a link, a reload or a refresh loses nothing.
// Drafts live in this tab's sessionStorage. A field with autocomplete="off" has none.
// A form with data-draft keeps its choices too. One with data-autosaves sends "draft:saved" when the server has them.
(() => {
  const main = document.getElementById("main");
  const STORE = `kappadeskDrafts:${main.dataset.user}`;
  const SENT = "kappadeskSentForm";
  const TEXT = "textarea, input:is([type=text], [type=number], [type=url], :not([type]))";
  const CHOICE = "[data-draft] :is(select, [type=checkbox], [type=radio])";
  const CHANGING = ["csrfmiddlewaretoken", "next", "replaces"];

  const read = () => JSON.parse(sessionStorage.getItem(STORE) ?? "{}");
  function change(form, edit) {
    const drafts = read();
    drafts[formKey(form)] = edit(drafts[formKey(form)] ?? {});
    sessionStorage.setItem(STORE, JSON.stringify(drafts));
  }

  // Hidden fields tell apart the forms that share an address, such as the notes on two answers.
  function formKey(form) {
    if (typeof form === "string") return form;
    const hidden = form.matches("[data-draft], [data-autosaves]") ? [] : [...form.querySelectorAll("[type=hidden]")];
    const about = hidden.filter(({ name }) => !CHANGING.includes(name)).map(({ value }) => value);
    const address = new URL(form.getAttribute("action") ?? "", location.href).pathname;
    return JSON.stringify([address, form.querySelector(TEXT)?.name, ...about]);
  }
  const isBox = (field) => field.matches("[type=checkbox], [type=radio]");
  const fieldsOf = (form) => [...form.querySelectorAll(`:is(${TEXT}, ${CHOICE})[name]:not([readonly], [autocomplete=off])`)];
  const fieldKey = (field, fields) =>
    `${field.name}:${isBox(field) ? field.labels[0]?.textContent : fields.filter(({ name }) => name === field.name).indexOf(field)}`;
  const typedIn = (field) => (isBox(field) ? field.checked : field.value);
  function savedIn(field) {
    if (field.matches("select")) return (field.querySelector("[selected]") ?? field.options[0])?.value;
    return isBox(field) ? field.defaultChecked : field.defaultValue;
  }
  const forget = (form) => change(form, () => undefined);

  function keep(form) {
    const fields = fieldsOf(form);
    const changed = fields.filter((field) => typedIn(field) !== savedIn(field));
    change(form, () => Object.fromEntries(changed.map((field) => [fieldKey(field, fields), [savedIn(field), typedIn(field)]])));
  }

  function restore() {
    const drafts = read();
    for (const form of main.querySelectorAll("form[method=post]")) {
      const fields = fieldsOf(form);
      const draft = drafts[formKey(form)] ?? {};
      const autosaves = form.matches("[data-autosaves]");
      const restored = fields.filter((field) => {
        const [saved, typed] = draft[fieldKey(field, fields)] ?? [];
        // A draft of other text, such as another version's prompt, stays out.
        if (typed === undefined || (saved !== savedIn(field) && !autosaves)) return false;
        field[isBox(field) ? "checked" : "value"] = typed;
        return true;
      });
      if (autosaves) restored[0]?.dispatchEvent(new Event("input", { bubbles: true }));
      else if (restored.some((field) => savedIn(field) !== "")) {
        form.prepend(document.getElementById("draft-notice").content.cloneNode(true));
      }
    }
  }

  main.addEventListener("input", ({ target }) => target.form?.matches("[method=post]") && keep(target.form));
  main.addEventListener("draft:saved", ({ target }) => forget(target));
  main.addEventListener("draft:restore", restore);
  main.addEventListener("click", ({ target }) => {
    if (!target.matches("[data-draft-notice] button")) return;
    forget(target.form);
    target.form.reset();
    target.parentElement.remove();
  });
  addEventListener("submit", ({ target, defaultPrevented }) => {
    if (defaultPrevented) return;
    if (target.matches("[data-signs-out]")) sessionStorage.removeItem(STORE);
    else sessionStorage.setItem(SENT, JSON.stringify([formKey(target), location.pathname]));
  });

  // A form that was accepted redirects. After a refusal, a lost connection or a detour to sign in, its draft stays.
  const [sent, from] = JSON.parse(sessionStorage.getItem(SENT) ?? "[]");
  sessionStorage.removeItem(SENT);
  const wasRedirected = performance.getEntriesByType("navigation")[0]?.redirectCount > 0;
  if (sent && wasRedirected && new URL(document.referrer || "/", location.href).pathname === from) forget(sent);
  addEventListener("DOMContentLoaded", restore);
})();
