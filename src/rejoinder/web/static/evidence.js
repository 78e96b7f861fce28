// The evidence on both sides, which can be put into the reply or struck out.

import { latestOnly, sendJson } from "./api.js";
import { citation, showPassage } from "./citations.js";
import { $, button, element, redraw } from "./dom.js";
import { announce, changed, debate, lastRound, onChange } from "./saving.js";
import { tell } from "./status.js";
import { question, wording, write, writing } from "./writing.js";

const SIDES = { against: "Against the opinion", for: "For the opinion" };
const INTRODUCTION = "What your documents say against the opinion, and for it, will stand here.";
const FIRST_SHOWN = 3; // of each side, so that both are in view

const unfolded = new Set();
let state = "";

export const findEvidence = latestOnly(async () => {
  const answered = wording(lastRound());
  state = "Looking through the documents…";
  announce();
  try {
    debate.evidence = { ...(await (await sendJson("/api/evidence", question())).json()), answered };
    state = "";
    changed();
  } catch (failure) {
    state = failure.message;
    announce();
  }
});

export const hasEvidence = () => JSON.stringify(debate.evidence?.answered) === JSON.stringify(wording(lastRound()));

const sourceOf = ({ passage, point, confidence, ...source }) => ({ ...source, text: passage });
const without = (sentences, { text }) => sentences.filter((sentence) => sentence.text !== text);

function drawsOn({ text, kind, sources }, item) {
  return text.includes(item.text) || (kind === "supported" && sources.some((s) => s.passage_id === item.passage_id));
}

function toggleAdded(item) {
  const round = lastRound();
  const others = without(round.added, item);
  const isNew = others.length === round.added.length;
  round.added = isNew ? [...others, { text: item.text, kind: "quote", phrases: [], sources: [sourceOf(item)] }] : others;
  debate.struck = debate.struck.filter((text) => text !== item.text);
  changed();
  tell(isNew ? "Added to the end of the reply." : "Taken out of the reply.");
}

function toggleStruck(item) {
  if (debate.struck.includes(item.text)) {
    debate.struck = debate.struck.filter((text) => text !== item.text);
    changed();
    return tell("The next reply may use it again.");
  }
  const round = lastRound();
  const wasUsed = round.reply?.sentences.some((sentence) => drawsOn(sentence, item));
  debate.struck.push(item.text);
  round.added = without(round.added, item);
  if (wasUsed) round.reply.sentences = round.reply.sentences.filter((sentence) => !drawsOn(sentence, item));
  changed();
  if (wasUsed || writing.isBusy) write();
  else tell("Struck out: no reply will use it.");
}

function card(item, key) {
  const round = lastRound();
  const isStruck = debate.struck.includes(item.text);
  const isQuoted = round.reply?.sentences.some(({ text }) => text.includes(item.text));
  const isAdded = round.added.some(({ text }) => text === item.text);
  const about = { ariaDescription: item.text };
  return element(
    "li",
    { className: isStruck ? "struck" : "" },
    element("p", { className: "statement" }, item.text),
    element("p", { className: "quiet" }, `${citation(item) || item.url} · ${Math.round(item.confidence * 100)}% sure of its side`),
    element(
      "div",
      { className: "row" },
      isQuoted
        ? element("b", { className: "quiet" }, "✓ In the reply")
        : button(`add ${key}`, isAdded ? "Take out" : "Add to reply", () => toggleAdded(item), about),
      button(`strike ${key}`, isStruck ? "Restore" : "Strike out", () => toggleStruck(item), about),
      button(`read ${key}`, "Read in context", () => showPassage(sourceOf(item), item.text), about),
    ),
  );
}

function side([name, heading]) {
  const all = debate.evidence[name];
  const points = [...Map.groupBy(unfolded.has(name) ? all : all.slice(0, FIRST_SHOWN), ({ point }) => point)];
  const fold = () => {
    if (!unfolded.delete(name)) unfolded.add(name);
    announce();
  };
  const more = all.length > FIRST_SHOWN && button(name, unfolded.has(name) ? "Show fewer" : `Show all ${all.length}`, fold);
  const lists = points.flatMap(([point, items]) => [
    !debate.rounds[0].text.trim().startsWith(point) && element("p", { className: "quiet" }, `On “${point}”`),
    element("ul", {}, ...items.map((item) => card(item, `${name} ${item.text}`))),
  ]);
  const nothing = !points.length && element("p", { className: "quiet" }, "Nothing was found.");
  return element("div", { className: name }, element("h3", {}, heading), nothing, ...lists, more);
}

onChange(() => {
  const { evidence, rounds } = debate;
  const usual = !evidence ? INTRODUCTION : hasEvidence() ? "" : "This was found for an earlier wording.";
  $("evidence-status").textContent = state || usual;
  $("find").hidden = !rounds[0].text.trim();
  $("find").textContent = evidence ? "Look again" : "Find evidence";
  const notes = evidence && element("p", { className: "quiet" }, evidence.notes.join(" "));
  redraw($("sides"), evidence ? [...Object.entries(SIDES).map(side), notes] : []);
});

$("find").onclick = findEvidence;
