// The page on which a question is marked. `draft` is the mark on the screen, and `stored` the one in the gradebook.
// A score is the ticked items' points plus `rest`. With `rest` null, no person has given one.

const view = $("#view");
let form, draft, stored;
let setAside; // A draft that was undone, or refused because the answer had changed. The marker can put it back in.

const isInvalid = () => form.score.ariaInvalid === "true";
const isChanged = () => Boolean(form) && (JSON.stringify(draft) !== JSON.stringify(stored) || isInvalid());
const boxes = () => $$("[name=tick]", form);
const pointsOf = (ticked) => ticked.reduce((sum, box) => sum + Number(box.dataset.points), 0);
const tickedPoints = () => pointsOf(boxes().filter((box) => draft.ticks.includes(Number(box.value))));
const rounded = (points) => Number(points.toFixed(4));
const given = (name) => JSON.parse(form.dataset[name]);
const hasParagraph = (text) => draft.comment.split("\n\n").some((paragraph) => paragraph.trim() === text);
const isEdited = (input) => input.value !== input.defaultValue;

function show(reply) {
  view.innerHTML = reply.html;
  view.dataset.url = reply.url;
  if (reply.url !== location.pathname) history.pushState(null, "", reply.url);
  putAside(null);
  begin();
  if (form) showHolder(reply.holder);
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
  const sum = rounded(draft.rest + tickedPoints());
  const score = draft.byRubric ? Math.max(0, Math.min(given("maximum"), sum)) : draft.rest;
  if (document.activeElement !== form.score) {
    form.score.value = draft.rest === null ? "" : rounded(score);
    form.score.ariaInvalid = "false";
  }
  $("#sum").textContent = draft.byRubric && draft.rest !== null ? explain(sum, score) : "";
  if (form.comment && form.comment.value !== draft.comment) form.comment.value = draft.comment;
  for (const button of $$("[data-comment]")) {
    button.ariaPressed = hasParagraph(button.dataset.comment);
    button.hidden = !button.dataset.comment.toLowerCase().includes(form.search?.value.toLowerCase() ?? "");
  }
  const state = $("#state");
  if (isChanged()) setState("Not saved yet", "tag open");
  else setState(state.dataset.text, state.dataset.kind);
}

// Empty if the score is just what the ticked items add up to.
function explain(sum, score) {
  if (!draft.rest && sum === score) return "";
  const source = draft.rest === given("auto") ? "from the grader" : "adjustment";
  const rest = draft.rest ? ` ${draft.rest < 0 ? "−" : "+"} ${Math.abs(draft.rest)} ${source} = ${sum}` : "";
  return `${rounded(tickedPoints())} ticked${rest}${sum === score ? "" : `, which counts as ${score}`}`;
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
  else draw();
}

async function go(where, identical = false) {
  if (isInvalid()) return tell("", `Not saved. The mark must be a number from 0 to ${given("maximum")}.`);
  const confirms = where === "next" && (given("waits") || identical);
  const mark = { ...draft, rest: draft.rest ?? (confirms && stored.rest === null ? given("auto") : null) };
  if (confirms && mark.rest === null && stored.rest === null) {
    return tell("", "This answer has no mark yet. Tick an item or type a score; 0 gives none, and → passes over it.");
  }
  const saves = isChanged() || confirms;
  if (saves) setState("Saving…", "tag open");
  const body = { ...mark, rest: String(mark.rest ?? ""), mark: saves, seen: form.dataset.seen, go: where, identical };
  const reply = await request(view.dataset.url, body, PATIENCE);
  if (!reply.error) {
    show(reply);
    return tell(reply.said);
  }
  tell("", saves ? `Not saved. ${reply.error}` : reply.error);
  if (!reply.html) return saves && setState("Not saved", "tag failed");
  const mine = draft, before = withoutRubric(form.dataset.seen);
  show(reply);
  if (withoutRubric(form.dataset.seen) === before) putBack(mine);
  else putAside(mine);
}

// `seen` names the mark, the answer and the rubric that the page shows, in that order.
const withoutRubric = (seen) => seen.slice(0, seen.lastIndexOf("."));

// Show this answer afresh, with the unsaved mark on it. It keeps the old `seen`, so it can overwrite nothing new.
function showAgain(reply) {
  const mine = isChanged() && draft, aside = setAside, before = withoutRubric(form.dataset.seen);
  show(reply);
  putAside(aside);
  if (!mine) return;
  form.dataset.seen = form.dataset.seen.replace(withoutRubric(form.dataset.seen), before);
  putBack(mine);
}

function putBack(mark) {
  change({ ...mark, ticks: mark.ticks.filter((id) => boxes().some((box) => Number(box.value) === id)) });
}

function putAside(mark) {
  setAside = mark;
  $("#restore").hidden = !mark;
}

// The marker's own words are never taken out, unless they are this very comment.
function toggleComment(text) {
  const others = draft.comment.split("\n\n").filter((paragraph) => paragraph.trim() !== text);
  const comment = hasParagraph(text) ? others.join("\n\n") : [draft.comment.trimEnd(), text].filter(Boolean).join("\n\n");
  if (form.search) form.search.value = "";
  $("#written").focus({ preventScroll: true });
  change({ comment });
}

async function saveRubric(editor) {
  const rows = $$("[data-id]", editor).map((row) => ({ id: Number(row.dataset.id) || null, inputs: $$("input", row) }));
  const items = rows
    .map(({ id, inputs: [text, points] }) => ({ id, text: text.value.trim(), points: points.value.trim() }))
    .filter((item) => item.text || (!item.id && item.points));
  const body = { items, seen: editor.dataset.seen, answer: $("[data-item]").dataset.item };
  const reply = await request(editor.dataset.url, body, PATIENCE);
  if (reply.html) showAgain(reply);
  if (!reply.error) return tell(reply.said);
  const advice = reply.html ? " This is the new one, with your edits on it. Check it, and save again." : "";
  Object.assign($("#editor .message"), { hidden: false, textContent: `Not saved. ${reply.error}${advice}` });
  if (reply.html) reopenRubric(rows.filter((row) => row.inputs.some(isEdited)));
}

// An edit of an item that has gone becomes a new item.
function reopenRubric(edits) {
  const blank = $("#editor [data-id='']");
  for (const { id, inputs } of edits) {
    const known = $(`#editor [data-id='${id}']`), row = known ?? blank.parentNode.insertBefore(blank.cloneNode(true), blank);
    $$("input", row).forEach((input, n) => (!known || isEdited(inputs[n])) && (input.value = inputs[n].value));
  }
  $("#editor").showModal();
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
    editRubric() {
      $("#editor form").reset(); // Of an edit that was cancelled.
      $("#editor .message").hidden = true;
      $("#editor").showModal();
    },
    restoreDraft() {
      putBack(setAside);
      putAside(null);
      tell();
    },
    // Says whether there was anything to undo.
    undoUnsaved() {
      if (!isChanged()) return false;
      const differs = (name) => JSON.stringify(draft[name]) !== JSON.stringify(stored[name]);
      const isMarked = differs("ticks") || differs("rest") || differs("byRubric") || isInvalid();
      tell(`Undone: your unsaved ${[isMarked && "mark", differs("comment") && "comment"].filter(Boolean).join(" and ")} on this answer.`);
      putAside(structuredClone(draft));
      form.score.blur();
      change(structuredClone(stored));
      return true;
    },
    showQuestion() {
      $("#asked").showModal();
      $$("#asked iframe").forEach(fitFrame);
    },
    async redraw() {
      if (!form) return location.reload();
      const reply = await request(view.dataset.url, { go: "stay" }, PATIENCE);
      if (reply.error) return tell("", reply.error);
      showAgain(reply);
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
    else if (target.name === "search") draw();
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
    if (button.dataset.go) go(button.dataset.go, "identical" in button.dataset);
    if (button.dataset.comment) toggleComment(button.dataset.comment);
  });

  // A click must not take the focus, or the next Enter would press that button again.
  view.addEventListener("mousedown", (event) => event.target.closest("#marking button, header button") && event.preventDefault());
  view.addEventListener("beforeinput", (event) => busy && event.preventDefault());

  view.addEventListener("submit", (event) => {
    if (event.submitter?.formMethod === "dialog") return;
    event.preventDefault();
    if (event.target.closest("#editor") && !busy) saveRubric(event.target);
  });

  window.addEventListener("beforeunload", (event) => (isChanged() || $$("#editor[open] input").some(isEdited)) && event.preventDefault());
  window.addEventListener("popstate", () => location.reload());
  window.addEventListener("resize", fitOutput);
  history.replaceState(null, "", view.dataset.url);
  begin();
}
