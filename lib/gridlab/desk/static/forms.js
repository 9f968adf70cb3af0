// Forms that decide something. A button sends the form's shared fields, and those of the `.choice` that it stands in.
// What is typed and not yet sent stays in the tab, through a reload or another decision.

const typed = tab.get("typed") ?? {};
const nameOf = (field) => `${location.pathname} ${field.id}`;
const fieldsOf = (root) => $$("input[name], select[name], textarea[name]", root);

function keepTyped(field, value) {
  typed[nameOf(field)] = value;
  tab.set("typed", typed);
}

async function send(form, button, more) {
  const choice = button.closest(".choice");
  const fields = fieldsOf(form).filter((field) => [null, choice].includes(field.closest(".choice")));
  const ticked = $$("[type=checkbox]:checked", form).map((box) => box.value);
  const unsent = $$(".choice input[name]", button.closest("section") ?? form).find((input) => input.value.trim() && !fields.includes(input));
  if (unsent) {
    unsent.focus();
    return tell("", `Not saved. That would leave out the “${unsent.value}” that you typed. Use the button beside it, or empty the box.`);
  }
  const body = { ...Object.fromEntries(fields.map((field) => [field.name, field.value])), ticked, ...button.dataset, ...more };
  const words = [...button.childNodes];
  button.textContent = "slow" in button.dataset ? "Saving and grading again…" : "Saving…";
  const reply = await request(form.dataset.post, body);
  button.replaceChildren(...words);
  if (reply.question) {
    $("#replace p").textContent = reply.question;
    $("#replace").showModal();
    actions.replace = () => send(form, button, { replace: true });
  } else if (reply.error) tell("", `Not saved. ${reply.error}`);
  else {
    for (const field of fields) keepTyped(field, undefined);
    leave(reply, "stay" in form.dataset ? "" : reply.url);
  }
}

for (const form of $$("form[data-post]")) {
  for (const field of $$("[id][name]", form)) field.value = typed[nameOf(field)] ?? field.value;
  form.addEventListener("input", ({ target }) => target.id && keepTyped(target, target.value));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!busy) send(form, event.submitter);
  });
}

// The tab keeps a hint that is only typed, so its box must not look like one that the students will get.
for (const hint of $$("#hint")) {
  const isUnsaved = () => hint.value.trim() !== hint.defaultValue.trim();
  const draw = () => ($("#unsaved").hidden = !isUnsaved());
  hint.addEventListener("input", draw);
  window.addEventListener("beforeunload", (event) => isUnsaved() && !busy && event.preventDefault());
  draw();
}

actions.tickAll = () => {
  const boxes = $$(".inputs input"), checked = boxes.some((box) => !box.checked);
  for (const box of boxes) box.checked = checked;
};

// A regrade can dissolve a group, and its page with it. The list of groups then shows what was typed there.
for (const [name, text] of $("#unsent") ? Object.entries(typed) : []) {
  const [path] = name.split(" ");
  if (!text || !path.startsWith(`${location.pathname}/`) || $(`a[href="${path}"]`)) continue;
  $("#unsent").append(Object.assign(document.createElement("p"), { className: "typed", textContent: text }));
  $("#unsent").hidden = false;
}
