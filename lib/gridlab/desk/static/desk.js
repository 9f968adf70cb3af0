// What every page of the desk does: the marker's name, keys, telling what was saved, undoing, and its hold.
"use strict";

const $ = (selector, root = document) => root.querySelector(selector);
const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
const PATIENCE = 30_000; // Milliseconds, for a request that grades nothing.
const RENEWAL = 30_000;

// What belongs to this tab alone, and outlasts its pages: the marker's name, their changes, and what they have typed.
const tab = {
  get: (name) => JSON.parse(sessionStorage.getItem(name)),
  set: (name, value) => sessionStorage.setItem(name, JSON.stringify(value)),
};

// By name, what a control with data-do does.
const actions = {
  askName() {
    $("#who input").value = tab.get("marker") ?? localStorage.getItem("marker");
    $("#who").showModal();
    $("#who input").select();
  },
  toggleNames() {
    const shown = document.cookie.split("; ").includes("gridlab-names=shown");
    document.cookie = `gridlab-names=${shown ? "hidden" : "shown"}; path=/desk; samesite=lax`;
    $("[data-do=toggleNames] span").textContent = shown ? "Show names" : "Hide names";
    actions.redraw();
  },
  redraw: () => location.reload(),
  async undo() {
    if (actions.undoUnsaved?.()) return;
    const changes = tab.get("changes") ?? [], change = changes.pop();
    if (!change) return tell("", "Nothing that you did in this tab is left to undo. History has every change.");
    const reply = await request("/desk/history", { change });
    const isRefused = [400, 409].includes(reply.status);
    if (isRefused || !reply.error) tab.set("changes", changes);
    if (!reply.error) return leave(reply, $("[data-undo-here]") ? "" : reply.url);
    tell("", `Not undone. ${reply.error}${isRefused ? " The next undo takes your change before that one." : ""}`);
  },
};

// One request at a time. Keys pressed meanwhile are dropped, so that none can mark an answer that was never seen.
let busy = false;

function setBusy(value) {
  busy = value;
  document.body.ariaBusy = value ? "true" : null;
}

// Gives the desk's reply. It has `error` unless the desk confirmed that all was stored.
async function post(url, body, options) {
  const xsrf = document.cookie.match(/\b_xsrf=([^;]*)/)?.[1] ?? $("meta[name=xsrf]").content;
  try {
    const response = await fetch(url, {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-XSRFToken": xsrf },
      body: JSON.stringify({ ...body, marker: tab.get("marker"), page: $("meta[name=page]").content }),
      ...options,
    });
    const reply = await response.json(), status = response.status;
    return response.ok ? reply : { error: `The desk answered with status ${status}.`, status, ...reply };
  } catch {
    return { error: "The desk does not answer. Check that gridlab mark is still running, then try again." };
  }
}

async function request(url, body, patience) {
  setBusy(true);
  const reply = await post(url, body, { signal: patience && AbortSignal.timeout(patience) });
  setBusy(false);
  if (reply.change) tab.set("changes", [...(tab.get("changes") ?? []), reply.change]);
  return reply;
}

function tell(said = "", alarm = "") {
  $("#said").textContent = said;
  $("#alarm").textContent = alarm;
  $("#alarm").hidden = !alarm;
}

// Open the page that shows what a request did.
function leave(reply, url) {
  tab.set("told", [reply.said ?? "", reply.warning ?? ""]);
  setBusy(true);
  setTimeout(setBusy, 5000, false); // The marker may stop the browser from leaving.
  location.assign(url || location.href);
}

function setMarker(name) {
  if (name !== tab.get("marker")) tab.set("changes", []);
  tab.set("marker", name);
  $("#marker").textContent = name;
  rememberMarker();
  hold();
}

// For the next tab to be opened.
function rememberMarker() {
  if (tab.get("marker")) localStorage.setItem("marker", tab.get("marker"));
}

async function hold() {
  const held = $("[data-queue]");
  if (!held || busy || !tab.get("marker")) return;
  const reply = await post("/desk/hold", { ...held.dataset });
  if (held.isConnected) showHolder(reply.holder);
}

function showHolder(name) {
  $("#holder").hidden = !name;
  $("#holder bdi").textContent = name;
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
    const choice = target.matches("input, select, textarea") && target.closest(".choice");
    if (choice) {
      event.preventDefault();
      return $("button:not([hidden])", choice)?.click();
    }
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
window.addEventListener("pagehide", () => $("[data-queue]") && post("/desk/hold", {}, { keepalive: true }));
for (const use of ["pointerdown", "keydown"]) document.addEventListener(use, rememberMarker);
$("#who form").addEventListener("submit", () => setMarker($("#who input").value.trim()));
$("#who").addEventListener("close", () => tab.get("marker") || actions.askName());
setInterval(hold, RENEWAL);

// A tab that was opened from a link on the desk is the same marker's. Any other asks.
const isFromDesk = document.referrer.startsWith(`${location.origin}/desk`);
const knownName = tab.get("marker") ?? (isFromDesk && localStorage.getItem("marker"));
if (knownName) setMarker(knownName);
else actions.askName();

tell(...(tab.get("told") ?? []));
tab.set("told", null);
$$("iframe[srcdoc]").forEach(fitFrame);
for (const side of $$(".side .scroll")) {
  const difference = $(".marked", side)?.getBoundingClientRect();
  if (difference) side.scrollTop = difference.top - side.getBoundingClientRect().top - 60;
}
