// The page on which a question is marked. `draft` is the mark on the screen, and `stored` the one in the gradebook.
// A score is the ticked items' points plus `rest`. With `rest` null, no person has given one.

const view = $("#view");
let form, draft, stored, refused;

const isChanged = () => Boolean(form) && JSON.stringify(draft) !== JSON.stringify(stored);
const boxes = () => $$("[name=tick]", form);
const pointsOf = (ticked) => ticked.reduce((sum, box) => sum + Number(box.dataset.points), 0);
const tickedPoints = () => pointsOf(boxes().filter((box) => draft.ticks.includes(Number(box.value))));
const rounded = (points) => Number(points.toFixed(4));
const given = (name) => JSON.parse(form.dataset[name]);
const paragraphs = () => draft.comment.split("\n\n").map((text) => text.trim()).filter(Boolean);

function show(reply) {
  view.innerHTML = reply.html;
  view.dataset.url = reply.url;
  if (reply.url !== location.pathname) history.pushState(null, "", reply.url);
  begin();
}

function begin() {
  form = $("#marking");
  if (!form) return;
  const ticks = boxes().filter((box) => box.checked).map((box) => Number(box.value));
  stored = { ticks, rest: given("rest"), byRubric: given("byRubric"), comment: form.comment?.value ?? "" };
  draft = structuredClone(stored);
  Object.assign($("#state").dataset, { text: $("#state").textContent, kind: $("#state").className });
  draw();
  fitOutput();
  $("#written").focus({ preventScroll: true }); // So that the space bar scrolls a long answer.
}

function draw() {
  for (const box of boxes()) box.checked = draft.ticks.includes(Number(box.value));
  if (document.activeElement !== form.score) {
    const score = draft.byRubric ? Math.max(0, Math.min(given("maximum"), draft.rest + tickedPoints())) : draft.rest;
    form.score.value = draft.rest === null ? "" : rounded(score);
    form.score.ariaInvalid = "false";
  }
  if (form.comment && form.comment.value !== draft.comment) form.comment.value = draft.comment;
  // While a comment is typed, only the earlier ones that hold its last words are offered.
  const typed = document.activeElement === form.comment ? draft.comment.split("\n\n").at(-1).trim().toLowerCase() : "";
  for (const button of $$("[data-comment]")) {
    button.ariaPressed = paragraphs().includes(button.dataset.comment);
    button.hidden = !button.dataset.comment.toLowerCase().includes(typed);
  }
  const state = $("#state");
  if (isChanged()) setState("Not saved yet", "tag open");
  else setState(state.dataset.text, state.dataset.kind);
}

function setState(textContent, className) {
  Object.assign($("#state"), { textContent, className });
}

function change(changes) {
  Object.assign(draft, changes);
  draw();
}

// A drawing that is too large is scaled down, as far as it stays legible.
function fitOutput() {
  $$("#shown iframe").forEach(fitFrame);
  const pane = $("#shown"), text = $("#shown .printed");
  if (!text) return;
  text.style.fontSize = "";
  const size = parseFloat(getComputedStyle(text).fontSize);
  const share = Math.min((text.clientWidth - 30) / (text.scrollWidth - 26), (pane.clientHeight - 45) / (text.scrollHeight - 20));
  if (text.scrollWidth > text.clientWidth || pane.scrollHeight > pane.clientHeight) {
    const smallest = $("span", text) ? 4 : 7; // Blocks of colour can be smaller than letters.
    text.style.fontSize = `${Math.max(smallest, Math.min(size, size * share))}px`;
  }
}

function readScore() {
  const text = form.score.value.trim().replace(",", "."), score = Number(text);
  const isValid = /^\d*\.?\d*$/.test(text) && score <= given("maximum");
  form.score.ariaInvalid = !isValid;
  if (!text) change({ ticks: [], rest: null, byRubric: false });
  else if (isValid) change({ rest: rounded(score - tickedPoints()), byRubric: draft.ticks.length > 0 });
}

async function go(where, twins = false) {
  if (form.score.ariaInvalid === "true") return tell("", `Not saved. The mark must be a number from 0 to ${given("maximum")}.`);
  const confirms = where === "next" && (given("waits") || twins);
  const mark = { ...draft, rest: draft.rest ?? (confirms && stored.rest === null ? given("auto") : null) };
  if (confirms && mark.rest === null && stored.rest === null) {
    return tell("", "This answer has no mark yet. Tick an item or type a score; 0 gives none, and → passes over it.");
  }
  const saves = isChanged() || confirms;
  if (saves) setState("Saving…", "tag open");
  const body = { ...mark, rest: String(mark.rest ?? ""), mark: saves, seen: form.dataset.seen, go: where, twins };
  const reply = await request(view.dataset.url, body, PATIENCE);
  const mine = draft;
  if (reply.html) show(reply);
  if (!reply.error) return tell(reply.said);
  tell("", saves ? `Not saved. ${reply.error}` : reply.error);
  if (reply.html) [refused, $("#alarm button").hidden] = [mine, false];
  else if (saves) setState("Not saved", "tag failed");
}

// Show this answer afresh, with the unsaved mark on it. It keeps the old `seen`, so it can overwrite nothing new.
function showAgain(reply, isRubricNew) {
  const mine = isChanged() && draft, seen = form.dataset.seen.split(".");
  show(reply);
  if (!mine) return;
  if (isRubricNew) seen[2] = form.dataset.seen.split(".")[2];
  form.dataset.seen = seen.join(".");
  putBack(mine);
}

function putBack(mark) {
  change({ ...mark, ticks: mark.ticks.filter((id) => boxes().some((box) => Number(box.value) === id)) });
}

async function saveRubric(editor) {
  const items = $$("[name=text]", editor)
    .filter((text) => text.value.trim())
    .map((text) => ({ id: Number(text.parentNode.dataset.id) || null, text: text.value, points: text.nextElementSibling.value }));
  const body = { items, seen: editor.dataset.seen, answer: $("[data-item]").dataset.item };
  const reply = await request(editor.dataset.url, body, PATIENCE);
  if (reply.error) return Object.assign($(".message", editor), { hidden: false, textContent: `Not saved. ${reply.error}` });
  showAgain(reply, true);
  tell(reply.said);
}

if (view) {
  Object.assign(actions, {
    giveAll() {
      const gains = boxes().filter((box) => box.dataset.points > 0);
      const rest = Math.max(0, rounded(given("maximum") - pointsOf(gains)));
      change({ ticks: gains.map((box) => Number(box.value)), rest, byRubric: gains.length > 0 });
    },
    giveNone: () => change({ ticks: [], rest: 0, byRubric: boxes().length > 0 }),
    clearMark: () => change({ ticks: [], rest: null, byRubric: false }),
    editRubric: () => $("#editor").showModal(),
    restoreDraft() {
      putBack(refused);
      tell();
    },
    showQuestion() {
      $("#asked").showModal();
      $$("#asked iframe").forEach(fitFrame);
    },
    async redraw() {
      if (!form) return location.reload();
      const reply = await request(view.dataset.url, { go: "stay" }, PATIENCE);
      if (reply.error) return tell("", reply.error);
      showAgain(reply, false);
      $("[data-do=toggleNames]").lastChild.textContent = document.cookie.includes("names=shown") ? " Hide names" : " Show names";
    },
    // With no rubric to tick, digits are the score.
    otherKey(key) {
      if (form && !busy && !boxes().length && /^[\d.,]$/.test(key)) {
        form.score.focus();
        form.score.select();
      }
    },
  });

  view.addEventListener("input", ({ target }) => {
    if (target.name === "score") readScore();
    else if (target.name === "comment") change({ comment: target.value });
    else if (target.name === "tick") {
      const ticks = boxes().filter((box) => box.checked).map((box) => Number(box.value));
      // The first tick replaces a typed score. On an automatic one, it adds or takes away.
      const start = draft.byRubric && draft.rest !== null ? draft.rest : (given("auto") ?? 0);
      change({ ticks, rest: start, byRubric: true });
    }
  });

  view.addEventListener("click", ({ target }) => {
    const button = target.closest("button");
    if (!button || busy) return;
    if (button.dataset.go) go(button.dataset.go, "twins" in button.dataset);
    const text = button.dataset.comment;
    if (!text) return;
    const kept = paragraphs(), wasTyping = document.activeElement === form.comment;
    if (wasTyping && kept.length && !draft.comment.endsWith("\n\n") && kept.at(-1) !== text) kept.pop(); // The search.
    form.comment.blur();
    change({ comment: (kept.includes(text) ? kept.filter((other) => other !== text) : [...kept, text]).join("\n\n") });
  });

  // A click must not take the focus, or the next Enter would press that button again.
  view.addEventListener("mousedown", (event) => event.target.closest("#marking button, header button") && event.preventDefault());
  view.addEventListener("focusout", ({ target }) => target.name === "comment" && setTimeout(() => form && !busy && isChanged() && draw()));
  view.addEventListener("beforeinput", (event) => busy && event.preventDefault());

  view.addEventListener("submit", (event) => {
    if (event.submitter?.formMethod === "dialog") return;
    event.preventDefault();
    if (event.target.closest("#editor") && !busy) saveRubric(event.target);
  });

  window.addEventListener("beforeunload", (event) => isChanged() && event.preventDefault());
  window.addEventListener("popstate", () => location.reload());
  window.addEventListener("resize", fitOutput);
  history.replaceState(null, "", view.dataset.url);
  begin();
}
