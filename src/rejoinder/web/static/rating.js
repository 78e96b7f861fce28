// Saves each answer as it is given. Without this script, the form's button saves them all.

import { getJson, pause, request, RETRY_MS } from "./api.js";

const TIMEOUT_MS = 10000;
const SCROLL_PIXELS = { ArrowDown: 40, ArrowUp: -40 };

const form = document.querySelector("form");
const status = document.querySelector("#status");
const scales = [...form.querySelectorAll("fieldset")];
// What the server has not yet taken outlives a reload of this tab.
const unsaved = new Map(JSON.parse(sessionStorage.getItem(form.dataset.save)));
let saving = null;
let changes = 0;
let byPointer = false;
let clicked = -1; // the scale that was last answered by a click

const remember = () => sessionStorage.setItem(form.dataset.save, JSON.stringify([...unsaved]));

function show(message, failed = false) {
  status.textContent = message;
  status.classList.toggle("failed", failed);
}

function markSaved(name, score) {
  form.elements[`shown.${name}`].value = score;
}

// One request at a time, so that an older answer cannot overtake a newer one.
async function saveAll() {
  show("Saving…");
  while (unsaved.size) {
    const answers = [...unsaved];
    const options = { method: "POST", body: new URLSearchParams(answers), signal: AbortSignal.timeout(TIMEOUT_MS) };
    try {
      await request(form.dataset.save, options);
    } catch (failure) {
      if (failure.isFinal) return show(`Not saved. ${failure.message}`, true);
      show(`Not saved. ${failure.message} Keep this page open: it is trying again.`, true);
      await pause(RETRY_MS);
      continue;
    }
    for (const [name, score] of answers) {
      markSaved(name, score);
      if (unsaved.get(name) === score) unsaved.delete(name);
    }
    remember();
  }
  show("Saved");
}

const save = () => (saving ??= saveAll().finally(() => (saving = null)));

form.addEventListener("change", ({ target }) => {
  changes++;
  unsaved.set(target.name, target.value);
  remember();
  save();
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (unsaved.size) await save();
  if (!unsaved.size) form.submit();
});

addEventListener("beforeunload", (event) => {
  if (unsaved.size) event.preventDefault();
});

// Another tab may have changed an answer, or the page before a reload may have just saved one.
async function catchUp() {
  if (unsaved.size) return save();
  const before = changes;
  const saved = await getJson(form.dataset.answers).catch(() => ({}));
  if (changes !== before) return;
  for (const [name, score] of Object.entries(saved)) {
    form.elements[name].value = score;
    markSaved(name, score);
  }
}
addEventListener("focus", catchUp);

// A clicked score gives up the focus, or the next key would change it.
addEventListener("pointerdown", () => (byPointer = true));
form.addEventListener("click", ({ target }) => {
  if (!byPointer || target.type !== "radio") return;
  clicked = scales.indexOf(target.closest("fieldset"));
  target.blur();
});

// A digit answers the scale in focus, or else the next unanswered one, and moves on.
function answer(focused, score) {
  const isOpen = (scale) => !scale.querySelector(":checked");
  const scale = focused ?? scales.slice(clicked + 1).find(isOpen) ?? scales.find(isOpen);
  if (!scale) return;
  scale.querySelector(`[value="${score}"]`).click();
  const next = scales[scales.indexOf(scale) + 1];
  const target = next?.querySelector(":checked") ?? next?.querySelector("input") ?? form.querySelector("button");
  target.closest(".reply")?.scrollIntoView({ block: "nearest" });
  target.focus();
}

addEventListener("keydown", (event) => {
  byPointer = false;
  if (event.ctrlKey || event.altKey || event.metaKey) return;
  const focused = event.target.closest("fieldset");
  if (focused && event.key in SCROLL_PIXELS) {
    event.preventDefault(); // people press these to read on, and a browser would change the score
    scrollBy(0, SCROLL_PIXELS[event.key]);
  } else if (/^[1-5]$/.test(event.key) && !event.repeat) {
    answer(focused, event.key);
  }
});

for (const [name, score] of unsaved) {
  if (form.elements[name]) form.elements[name].value = score;
  else unsaved.delete(name);
}
catchUp();
