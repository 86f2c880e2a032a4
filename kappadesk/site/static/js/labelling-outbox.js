// Choices on their way to the server. Each is stored in the browser before it is sent, and leaves only when the
// server has saved it, so a lost connection, a reload or an expired sign-in loses nothing. A refused one is kept
// apart until the person dismisses it.

const TIMEOUT_MS = 20_000;
const LONGEST_PAUSE_MS = 15_000;

// Read afresh each time: signing in again, in any tab, changes it.
export const csrfToken = () => document.cookie.match(/(?:^|; )kappadesk_csrf=([^;]*)/)?.[1] ?? "";

/** The server's JSON. Throws {signedOut} or {reason, forbidden, outsider} where there is none. Without `fields` it is a GET. */
export async function ask(url, fields) {
  const body = fields && new URLSearchParams(fields).toString();
  const response = await fetch(url, {
    method: fields ? "POST" : "GET",
    body,
    headers: { "X-CSRFToken": csrfToken(), "HX-Request": "true", "Content-Type": "application/x-www-form-urlencoded" },
    redirect: "manual",
    keepalive: Boolean(body) && body.length < 30_000, // outlives the page, but browsers limit its size
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (response.type === "opaqueredirect") throw { signedOut: true };
  const type = response.headers.get("Content-Type") ?? "";
  if (type.startsWith("application/json")) {
    const reply = await response.json();
    if (response.ok || reply.refused) return reply;
  }
  const reason = type.startsWith("text/plain") ? await response.text() : ""; // any other type is a proxy's
  throw { reason, forbidden: response.status === 403, outsider: response.status === 404 && Boolean(reason) };
}

/** What `ask` threw, in the words of a screen's settings. */
export const reasonFor = (problem, settings) => (problem.signedOut ? settings.signedOut : problem.reason || settings.offline);

/** Fills in and shows the notice of unsaved.html. */
export function showProblem(notice, problem, settings, outbox) {
  notice.querySelector("[data-reason]").textContent = reasonFor(problem, settings);
  notice.querySelector("[data-sign-in]").hidden = !problem.signedOut && !problem.forbidden;
  for (const words of notice.querySelectorAll("[data-if-unsaved]")) words.hidden = !outbox.entries.length;
  notice.hidden = false;
}

// One key each, so that two tabs never overwrite each other's.
const storedUnder = (prefix) =>
  Object.keys(localStorage).filter((key) => key.startsWith(prefix)).sort().map((key) => ({ ...JSON.parse(localStorage[key]), key }));

/** False where the browser's store is full. */
function store(key, value) {
  try {
    localStorage[key] = JSON.stringify(value);
    return true;
  } catch {
    return false;
  }
}

export class Outbox {
  entries = [];
  failures = 0;
  #busy = false;
  #timer;
  #serial = 0;

  /** `page` has wantsNext(), extraFields(entry), replied(entry, reply, askedForNext), refused(refusal) and failed(problem). */
  constructor(url, name, page) {
    Object.assign(this, { url, page, prefix: `kappadesk-outbox:${name}:`, refusedPrefix: `kappadesk-refused:${name}:` });
    this.entries = storedUnder(this.prefix).map((entry) => ({ ...entry, stored: true }));
    for (const refusal of storedUnder(this.refusedPrefix)) page.refused(refusal);
  }

  /** `entry` has answer, action, fields (pairs) and about (words for a refusal). */
  add(entry) {
    const key = `${this.prefix}${Date.now()}:${String(this.#serial++).padStart(6, "0")}:${Math.random()}`;
    const added = { ...entry, key, stored: store(key, entry) }; // unstored, it is still sent, and the page warns before it closes
    this.entries.push(added);
    return added;
  }

  /** Sets a field in the waiting entries of the same answer and action as one that has just been saved. */
  amend(saved, name, value) {
    for (const entry of this.entries.filter(({ answer, action }) => answer === saved.answer && action === saved.action)) {
      entry.fields = entry.fields.map((field) => (field[0] === name ? [name, value] : field));
      const { key, answer, action, fields, about } = entry;
      if (key in localStorage) store(key, { answer, action, fields, about });
    }
  }

  dismiss(refusal) {
    localStorage.removeItem(refusal.key);
  }

  #keepRefused({ key, answer, action, about, fields }, { refused: reason, replaceable }) {
    const refusal = { key: this.refusedPrefix + key.slice(this.prefix.length), answer, action, about, fields, reason, replaceable };
    store(refusal.key, refusal);
    this.page.refused(refusal);
  }

  get isAtRisk() {
    return this.entries.length > (this.failures || this.entries.some((entry) => !entry.stored) ? 0 : 1);
  }

  /** One request at a time, oldest first, until nothing is left to save or fetch. */
  async send() {
    if (this.#busy) return;
    this.#busy = true;
    clearTimeout(this.#timer);
    try {
      while (this.entries.length || this.page.wantsNext()) await this.#sendOne(this.entries[0]);
    } catch (problem) {
      this.#timer = setTimeout(() => this.send(), Math.min(1000 * 2 ** this.failures++, LONGEST_PAUSE_MS));
      this.page.failed(problem);
    } finally {
      this.#busy = false;
    }
  }

  async #sendOne(entry) {
    // Gone from the store: another tab has sent it, and sending it again could undo a later change.
    const isDue = entry && !(entry.stored && localStorage.getItem(entry.key) === null);
    const own = isDue ? [["answer", entry.answer], ["action", entry.action], ...entry.fields] : [];
    const wantsNext = this.page.wantsNext();
    const reply = await ask(this.url, [...own, ...this.page.extraFields(entry), ["next", wantsNext ? "1" : ""]]);
    this.failures = 0;
    if (reply.refused) this.#keepRefused(entry, reply);
    if (entry) localStorage.removeItem(this.entries.shift().key);
    this.page.replied(entry, reply, wantsNext);
  }
}
