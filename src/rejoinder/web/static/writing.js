// Asking for the last round's reply. The old one is kept until the new one is whole.

import { Failure, jsonLines, latestOnly, sendJson } from "./api.js";
import { sentencesOf, withSources } from "./citations.js";
import { $ } from "./dom.js";
import { announce, changed, debate, lastRound, openId } from "./saving.js";
import { setLasting, tell, withProgress } from "./status.js";

const STOPPED = "It was stopped before the end.";

export const writing = { isBusy: false, sofar: null };
let stopper;

// The opinion and the turns that the last round's reply answers.
export function question() {
  const history = debate.rounds.slice(1).flatMap(({ text }, at) => [
    { speaker: "other", text: sentencesOf(debate.rounds[at]).map((sentence) => sentence.text).join(" ") },
    { speaker: "author", text },
  ]);
  return { opinion: debate.rounds[0].text, history: history.filter(({ speaker, text }) => text || speaker === "author") };
}

export const wording = (round) => [debate.rounds[0].text, round.text];

export const offerOf = (system) => [...$("system").options].find(({ value }) => value === system)?.dataset ?? {};

// The user's plan is set aside, and not dropped, while the chosen system cannot follow it.
export const takesPlan = () => "plans" in offerOf(debate.system);

// A struck statement is banned by as many of its first words as a ban may hold.
function asBan(statement) {
  const longest = $("phrase").maxLength;
  return statement.length > longest ? statement.slice(0, longest).replace(/\s+\S*$/, "") : statement;
}

async function* drafts(round, signal) {
  const { system, pin, ban, struck } = debate;
  const answered = wording(round);
  const plan = takesPlan() ? round.plan?.filter((line) => line.trim()) : null;
  const edits = { pin, ban: [...ban, ...struck.map(asBan)], styles: round.styles, ...(plan?.length && { plan }) };
  const response = await sendJson("/api/reply/stream", { ...question(), system, ...edits }, { signal });
  for await (const { reply, error, done } of jsonLines(response)) {
    if (done) return;
    if (error) throw new Failure(error);
    const { notes, bank, plan = [] } = reply;
    yield { system: reply.system, sentences: withSources(reply), notes, bank, plan, answered };
  }
  throw new Failure("The server stopped before the reply was whole.");
}

async function fetchReply(round, isOvertaken) {
  const { signal } = (stopper = new AbortController());
  try {
    for await (writing.sofar of drafts(round, signal)) {
      if (isOvertaken()) return;
      announce();
    }
    round.reply = writing.sofar;
  } catch (failure) {
    if (!signal.aborted) {
      round.problem = failure.message;
    } else if (!round.reply && writing.sofar) {
      round.reply = { ...writing.sofar, notes: [STOPPED, ...writing.sofar.notes] };
    }
  }
}

// This tab remembers that it was waiting, so that after a reload it asks again.
const waitingKey = (id) => `waiting ${id}`;
export const setWaiting = (id) => sessionStorage.setItem(waitingKey(id), "");
export const wasWaiting = () => sessionStorage.getItem(waitingKey(openId())) !== null;
let isLeaving = false;
addEventListener("beforeunload", () => (isLeaving = true));

export const write = latestOnly(async (isOvertaken) => {
  const round = lastRound();
  const id = openId();
  setWaiting(id);
  round.problem = "";
  writing.isBusy = true;
  isLeaving = false;
  setLasting(round.reply ? "Writing the reply again…" : "Writing the reply…");
  changed();
  await withProgress($("progress"), fetchReply(round, isOvertaken));
  Object.assign(writing, { isBusy: false, sofar: null });
  setLasting("");
  if (!isOvertaken()) tell(round.problem || (stopper.signal.aborted ? STOPPED : "The reply is ready."));
  if (isLeaving && round.problem) return announce(); // leaving the page breaks off its requests
  sessionStorage.removeItem(waitingKey(id));
  changed();
});

export const stop = () => stopper.abort();
