// The open debate, and keeping it. A change goes to the browser's storage at once, and stays there
// until the server has it, so neither a reload nor a restart can lose it.

import { getJson, pause, RETRY_MS, sendJson } from "./api.js";
import { $ } from "./dom.js";

const TYPING_MS = 300;
const UNSAVED = "unsaved ";

const newId = () => [...crypto.getRandomValues(new Uint8Array(8))].map((n) => n.toString(16).padStart(2, "0")).join("");

export const newRound = (text) => ({ text, reply: null, added: [], styles: {}, plan: null, problem: "" });
const blank = () => ({ rounds: [newRound("")], draft: "", phrase: "", system: "", pin: [], ban: [], struck: [], evidence: null });

export const debate = blank();
export const lastRound = () => debate.rounds.at(-1);
export const openId = () => kept.id;

const kept = { id: newId(), revision: 0, tab: newId(), debate };
const listeners = [];
let changes = 0;
let savedChanges = 0;
let saving = false;

export const onChange = (listener) => listeners.push(listener);
export const announce = () => listeners.forEach((listener) => listener());

export function changed() {
  changes++;
  showAddress();
  announce();
  if (!saving) saveAll();
  localStorage.setItem(UNSAVED + kept.tab, JSON.stringify(kept));
}

function showAddress() {
  if (location.search !== `?debate=${kept.id}`) history.replaceState(null, "", `?debate=${kept.id}`);
}

// If another tab has changed the debate too, this version becomes a debate of its own.
async function send(entry) {
  const { id, ...change } = entry;
  try {
    entry.revision = (await (await sendJson(`/api/debates/${id}`, change, { method: "PUT" })).json()).revision;
  } catch (failure) {
    if (failure.status !== 409) throw failure;
    Object.assign(entry, { id: newId(), revision: 0 }).debate.forked = true;
    await send(entry);
  }
}

function report(state, warning = "") {
  $("saved").textContent = state;
  if ($("unsaved").textContent !== warning) $("unsaved").textContent = warning;
}

const FORKED = "Another tab changed this debate too, so this version was saved as a copy. Both are under Saved debates.";

async function saveAll() {
  saving = true;
  const id = kept.id;
  $("saved").textContent = "Saving…";
  while (savedChanges !== changes) {
    await pause(TYPING_MS);
    const sent = changes;
    try {
      await send(kept);
      savedChanges = sent;
    } catch (failure) {
      report("", `Not saved yet. ${failure.message} This browser keeps your work meanwhile.`);
      if (failure.isFinal) break;
      await pause(RETRY_MS);
    }
  }
  saving = false;
  showAddress();
  if (savedChanges !== changes) return;
  localStorage.removeItem(UNSAVED + kept.tab);
  report("Saved", kept.id === id ? "" : FORKED);
}

// Leaves a new debate for the next page to save and open, and gives its id.
export function another(opinion) {
  const entry = { id: newId(), revision: 0, tab: newId(), debate: { ...blank(), rounds: [newRound(opinion)], system: debate.system } };
  localStorage.setItem(UNSAVED + entry.tab, JSON.stringify(entry));
  return entry.id;
}

function take({ revision, debate: saved }) {
  kept.revision = revision;
  Object.assign(debate, blank(), saved);
}

// Sends what earlier pages left unsaved, and then opens the debate that the address names.
export async function open() {
  let wanted = new URLSearchParams(location.search).get("debate");
  for (const key of Object.keys(localStorage).filter((key) => key.startsWith(UNSAVED))) {
    const text = localStorage.getItem(key);
    const entry = JSON.parse(text);
    const isWanted = entry.id === wanted;
    try {
      await send(entry);
    } catch {
      if (!isWanted) continue;
      Object.assign(kept, { id: entry.id, tab: entry.tab });
      take(entry);
      return changed();
    }
    if (localStorage.getItem(key) === text) localStorage.removeItem(key);
    if (isWanted) wanted = entry.id;
  }
  if (!wanted) return;
  try {
    take(await getJson(`/api/debates/${encodeURIComponent(wanted)}`));
    kept.id = wanted;
    showAddress();
    report("Saved");
  } catch (failure) {
    report("", failure.message);
  }
}

// Takes up what another tab has saved, unless this one has changes of its own.
export async function refresh() {
  if (!kept.revision || savedChanges !== changes) return;
  const before = changes;
  const saved = await getJson(`/api/debates/${kept.id}`).catch(() => null);
  if (!saved || changes !== before || saved.revision <= kept.revision) return;
  take(saved);
  announce();
}
