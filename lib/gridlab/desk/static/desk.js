// What every page of the desk does: keys, forms, telling what was saved, and keeping its hold.
"use strict";

const $ = (selector, root = document) => root.querySelector(selector);
const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
const PATIENCE = 30_000; // Milliseconds, for a request that grades nothing.
const RENEWAL = 30_000;

// By name, what a control with data-do does.
const actions = {
  toggleNames() {
    const shown = document.cookie.split("; ").includes("gridlab-names=shown");
    document.cookie = `gridlab-names=${shown ? "hidden" : "shown"}; path=/desk; samesite=lax`;
    actions.redraw();
  },
  redraw: () => location.reload(),
  undoLast: () => submit("/desk/history", {}),
};

// One request at a time. Keys pressed meanwhile are dropped, so that none can mark an answer that was never seen.
let busy = false;

// Gives the desk's reply. It has `error` unless the desk confirmed that all was stored.
async function post(url, body, patience) {
  const xsrf = document.cookie.match(/\b_xsrf=([^;]*)/)?.[1] ?? $("meta[name=xsrf]").content;
  try {
    const response = await fetch(url, {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-XSRFToken": xsrf },
      body: JSON.stringify(body),
      signal: patience ? AbortSignal.timeout(patience) : undefined,
    });
    const reply = await response.json();
    return response.ok ? reply : { error: `The desk answered with status ${response.status}.`, ...reply };
  } catch {
    return { error: "The desk does not answer. Check that gridlab mark is still running, then try again." };
  }
}

async function request(url, body, patience) {
  busy = true;
  document.body.setAttribute("aria-busy", "true");
  try {
    return await post(url, body, patience);
  } finally {
    busy = false;
    document.body.removeAttribute("aria-busy");
  }
}

function tell(said = "", alarm = "") {
  $("#said").textContent = $("#said").title = said;
  $("#alarm span").textContent = alarm;
  $("#alarm").hidden = !alarm;
  $("#alarm button").hidden = true;
}

// Send something, then open the page that shows the outcome.
async function submit(url, body, then) {
  const reply = await request(url, body);
  if (reply.error) return tell("", `Not saved. ${reply.error}`);
  sessionStorage.setItem("told", JSON.stringify([reply.said ?? "", reply.warning ?? ""]));
  busy = true;
  location.assign(then || reply.url || location.href);
}

// A frame runs no script, so it cannot size itself.
function fitFrame(frame) {
  const fit = () => {
    const page = frame.contentDocument?.documentElement;
    if (!page || !frame.offsetParent) return;
    const room = frame.closest("#shown")?.clientHeight - 24;
    page.style.zoom = 1;
    if (room) for (const table of $$("table", page)) table.style.minWidth = "max-content"; // Scaled, not squeezed.
    frame.style.height = "0";
    if (room) page.style.zoom = Math.max(0.4, Math.min(1, frame.clientWidth / page.scrollWidth, room / page.scrollHeight));
    frame.style.height = `${Math.min(page.scrollHeight + 4, 20_000)}px`;
  };
  frame.onload = fit;
  fit();
}

document.addEventListener("submit", async (event) => {
  const form = event.target, button = event.submitter;
  if (!form.dataset.post) return;
  event.preventDefault();
  if (busy) return;
  const body = { ...Object.fromEntries(new FormData(form, button)), ...button?.dataset };
  const words = button.textContent;
  button.disabled = true;
  button.textContent = "slow" in button.dataset ? "Saving and grading again…" : "Saving…";
  await submit(form.dataset.post, body, form.dataset.then);
  button.disabled = busy;
  if (!busy) button.textContent = words;
});

document.addEventListener("click", (event) => {
  const control = event.target.closest("[data-do]");
  if (control && !busy) actions[control.dataset.do]();
});

document.addEventListener("keydown", (event) => {
  if (event.isComposing || event.altKey || $("dialog[open]")) return;
  const target = event.target, chord = event.ctrlKey || event.metaKey;
  const typing = target.matches("textarea, select, input:not([type=checkbox])");
  let key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (key === "Enter") {
    if (target.matches("a, summary, button:focus-visible") || (target.matches("textarea") && !chord)) return;
    const beside = target.closest(".choice")?.querySelector("button");
    if (beside) return beside.click();
    if (event.shiftKey && $("[data-key='Shift+Enter']")) key = "Shift+Enter";
  } else if (typing || chord) {
    if (key === "Escape") target.blur();
    return;
  }
  // On some keyboards the row of digits gives other characters without Shift.
  if (/^Digit\d$/.test(event.code) && !event.shiftKey) key = event.code.at(-1);
  const control = $$("[data-key]").find((control) => control.dataset.key === key && !control.hidden);
  if (!control) return actions.otherKey?.(key);
  event.preventDefault();
  if (busy || (event.repeat && !key.startsWith("Arrow"))) return;
  if (!control.matches("textarea, input:not([type=checkbox])")) return control.click();
  control.focus();
  control.setSelectionRange(control.matches("input") ? 0 : control.value.length, control.value.length);
});

document.addEventListener("toggle", (event) => $$("iframe[srcdoc]", event.target).forEach(fitFrame), true);
window.addEventListener("pageshow", (event) => event.persisted && location.reload());

setInterval(() => {
  const held = $("[data-queue]");
  if (held && !busy) post("/desk/here", { ...held.dataset }, PATIENCE);
}, RENEWAL);

tell(...JSON.parse(sessionStorage.getItem("told") ?? "[]"));
sessionStorage.removeItem("told");
$$("iframe[srcdoc]").forEach(fitFrame);
for (const side of $$(".side .scroll")) {
  const difference = $(".marked", side)?.getBoundingClientRect();
  if (difference) side.scrollTop = difference.top - side.getBoundingClientRect().top - 60;
}
