// The debate: what the user types, the replies, and taking them away.

import { sendJson } from "./api.js";
import { numbering, plainText, replyParts, sentencesOf } from "./citations.js";
import { $, element, fill, onSubmit, redraw } from "./dom.js";
import { findEvidence, hasEvidence } from "./evidence.js";
import "./library.js";
import { announce, another, changed, debate, lastRound, newRound, onChange, open, refresh } from "./saving.js";
import { tell } from "./status.js";
import "./steering.js";
import { offerOf, setWaiting, stop, wasWaiting, wording, write, writing } from "./writing.js";

const TOY = "A toy model wrote this. It was trained too little to make sense, and only shows how a planner works.";
const OUTDATED = "This reply answers an earlier wording.";

const caution = (text) => element("p", { className: "caution" }, text);

function shownReply(round, number) {
  const { system, notes, answered } = round.reply ?? {};
  const offer = offerOf(system);
  const isOutdated = round.reply && JSON.stringify(answered) !== JSON.stringify(wording(round));
  return [
    isOutdated && caution(OUTDATED),
    "toy" in offer && caution(TOY),
    ...replyParts(round, number),
    notes && element("p", { className: "quiet" }, [offer.description && `${offer.description}.`, ...notes].join(" ").trim()),
  ];
}

function earlierRound(round, at, number) {
  return [
    at > 0 && element("div", { className: "card turn" }, element("b", {}, "Your answer"), element("p", { className: "text" }, round.text)),
    sentencesOf(round).length > 0 && element("div", { className: "card" }, element("h2", {}, "Reply"), ...shownReply(round, number)),
  ];
}

// The opinion that the newest reply answers, if another has since been typed over it.
function replacedOpinion() {
  const answered = debate.rounds.findLast(({ reply }) => reply)?.reply.answered[0];
  return answered?.trim() === debate.rounds[0].text.trim() ? undefined : answered;
}

onChange(() => {
  const { rounds } = debate;
  const earlier = rounds.slice(0, -1);
  const round = { ...lastRound(), reply: writing.sofar ?? lastRound().reply };
  const number = numbering([...earlier, round]);
  const isEmpty = !sentencesOf(round).length;
  document.title = [rounds[0].text.trim().slice(0, 60), "rejoinder"].filter(Boolean).join(" · ");
  fill($("opinion"), rounds[0].text);
  fill($("system"), debate.system);
  fill($("turn"), round.text);
  fill($("draft"), debate.draft);
  $("argue").textContent = replacedOpinion() ? "Argue in a new debate" : "Argue against it";
  $("last-turn").hidden = !earlier.length;
  $("reply").hidden = $("answer").hidden = isEmpty && !(round.reply || round.problem || writing.isBusy || earlier.length);
  $("problem").textContent = round.problem;
  $("regenerate").textContent = writing.isBusy ? "Stop" : "Write again";
  $("current").ariaBusy = `${writing.isBusy}`;
  redraw($("earlier"), earlier.flatMap((own, at) => earlierRound(own, at, number)));
  redraw($("current"), shownReply(round, number));
});

function ask() {
  write();
  if (!hasEvidence()) findEvidence();
}

function keepTyped(field, keep) {
  $(field).oninput = ({ target }) => {
    keep(target.value);
    changed();
  };
}

keepTyped("opinion", (text) => (debate.rounds[0].text = text));
keepTyped("turn", (text) => (lastRound().text = text));
keepTyped("draft", (text) => (debate.draft = text));

// Styles belong to the sentences of the system that they were given to.
$("system").onchange = ({ target }) => {
  debate.system = target.value;
  lastRound().styles = {};
  changed();
  if (!$("reply").hidden) ask();
};

// The open debate gets its own opinion back, and stays among the saved ones.
function startAnother(replaced) {
  const id = another(debate.rounds[0].text);
  debate.rounds[0].text = replaced;
  changed();
  setWaiting(id);
  document.body.inert = true; // a second click would have the old reply written again
  addEventListener("pagehide", () => (document.body.inert = false));
  location.assign(`?debate=${id}`);
}

onSubmit($("start"), () => {
  const replaced = replacedOpinion();
  if (replaced) return startAnother(replaced);
  ask();
  $("reply").scrollIntoView({ block: "nearest" });
});
onSubmit($("last-turn"), ask);
onSubmit($("answer"), () => {
  if (writing.isBusy) return tell("The reply is still being written. Your answer will keep.");
  debate.rounds.push(newRound(debate.draft));
  debate.draft = "";
  ask();
  $("last-turn").scrollIntoView();
});
$("regenerate").onclick = () => (writing.isBusy ? stop() : ask());

// A browser gives the clipboard only to a page on this machine, or one served with TLS.
$("copy").onclick = async () => {
  try {
    await navigator.clipboard.writeText(plainText({ ...lastRound(), reply: writing.sofar ?? lastRound().reply }));
    tell("Copied, with its sources.");
  } catch {
    tell("The browser would not copy it. Download it instead.");
  }
};

async function download(suffix) {
  const file = await (await sendJson(`/api/export/${suffix}`, debate)).blob();
  const words = debate.rounds[0].text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["debate"];
  element("a", { href: URL.createObjectURL(file), download: `${words.slice(0, 8).join("-")}.${suffix}` }).click();
}

for (const control of document.querySelectorAll("[data-export]")) {
  control.onclick = () => download(control.dataset.export).catch((failure) => tell(failure.message));
}

addEventListener("focus", () => writing.isBusy || refresh());

await open();
announce();
document.querySelector("main").hidden = false;
if (wasWaiting()) ask();
else if ($("reply").hidden) $("opinion").focus();
