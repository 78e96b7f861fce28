// Saves each answer as it is given. Without this script, the form's button saves them all.

const RETRY_MS = 2000;
const TIMEOUT_MS = 10000;

const form = document.querySelector("form");
const status = document.querySelector("#status");
const scales = [...form.querySelectorAll("fieldset")];
const unsaved = new Map();
let saving = null;

function show(message, failed = false) {
  status.textContent = message;
  status.classList.toggle("failed", failed);
}

async function post(answers) {
  const body = new URLSearchParams(answers);
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(form.dataset.save, { method: "POST", body, signal }).catch(() => null);
  return response?.ok;
}

// One request at a time, so that an older answer cannot overtake a newer one.
async function saveAll() {
  show("Saving…");
  while (unsaved.size) {
    const answers = [...unsaved];
    if (await post(answers)) {
      for (const [name, score] of answers) if (unsaved.get(name) === score) unsaved.delete(name);
    } else {
      show("Not saved. Keep this page open: it is trying again.", true);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
  show("Saved");
  saving = null;
}

form.addEventListener("change", ({ target }) => {
  unsaved.set(target.name, target.value);
  saving ??= saveAll();
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  await saving;
  form.submit();
});

addEventListener("beforeunload", (event) => {
  if (unsaved.size) event.preventDefault();
});

// A digit answers the scale in focus, or else the first unanswered one, and moves on.
addEventListener("keydown", (event) => {
  if (!/^[1-5]$/.test(event.key) || event.repeat || event.ctrlKey || event.altKey || event.metaKey) return;
  const scale = event.target.closest("fieldset") ?? scales.find((s) => !s.querySelector(":checked"));
  if (!scale) return;
  scale.querySelector(`[value="${event.key}"]`).click();
  const next = scales[scales.indexOf(scale) + 1];
  const target = next?.querySelector(":checked") ?? next?.querySelector("input") ?? form.querySelector("button");
  target.closest(".reply")?.scrollIntoView({ block: "nearest" });
  target.focus();
});
