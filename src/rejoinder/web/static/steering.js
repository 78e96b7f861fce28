// Pins, bans, styles and the plan. Each edit shows at once, and has the reply written again.

import { $, button, element, fill, onSubmit, redraw } from "./dom.js";
import { changed, debate, lastRound, onChange } from "./saving.js";
import { offerOf, takesPlan, write, writing } from "./writing.js";

const MARKS = { pin: ["Pin", "Pinned"], ban: ["Ban", "Banned"] };
const STYLES = { claim: "A claim", premise: "A reason", filler: "A link" };

const planFields = [...$("plan-form").querySelectorAll("textarea")];

function mark(phrase, kind) {
  for (const own of Object.keys(MARKS)) debate[own] = debate[own].filter((other) => other !== phrase);
  debate[kind]?.push(phrase);
  changed();
  write();
}

function offered(phrase) {
  const buttons = Object.entries(MARKS).map(([kind, [verb]]) => {
    const isOn = debate[kind].includes(phrase);
    const properties = { value: kind, ariaLabel: `${verb} ${phrase}`, ariaPressed: `${isOn}` };
    return button(`${kind} ${phrase}`, verb, () => mark(phrase, isOn ? null : kind), properties);
  });
  return element("li", {}, element("span", {}, phrase), ...buttons);
}

function marked(kind, phrase) {
  const remove = () => {
    mark(phrase, null);
    $("steering").querySelector("summary").focus();
  };
  const label = `${MARKS[kind][1]}: ${phrase}`;
  return element("li", {}, element("b", {}, label), button(label, "Remove", remove, { ariaLabel: `Remove ${label}` }));
}

function styled({ text, style }, at) {
  const select = element("select", { ariaLabel: `Style of sentence ${at + 1}` });
  const chosen = lastRound().styles[at + 1] ?? style;
  for (const [value, label] of Object.entries(STYLES)) select.add(new Option(label, value, value === chosen, value === chosen));
  select.dataset.key = `style ${at}`;
  select.onchange = () => {
    lastRound().styles[at + 1] = select.value;
    changed();
    write();
  };
  return element("li", {}, select, text);
}

onChange(() => {
  const { reply, plan } = lastRound();
  const sentences = reply?.sentences ?? [];
  const phrases = new Set([...sentences.flatMap((sentence) => sentence.phrases), ...(reply?.bank ?? [])]);
  redraw($("edits"), Object.keys(MARKS).flatMap((kind) => debate[kind].map((phrase) => marked(kind, phrase))));
  const hadFocus = $("bank").contains(document.activeElement);
  redraw($("bank"), [...phrases].map(offered));
  // A banned phrase is no longer on offer.
  if (hadFocus && document.activeElement === document.body) $("steering").querySelector("summary").focus();

  const obeys = "styles" in offerOf((writing.sofar ?? reply)?.system);
  redraw($("styles"), obeys ? sentences.map(styled) : []);
  $("no-styles").hidden = obeys;

  const shown = plan ?? (writing.sofar ?? reply)?.plan ?? [];
  $("planning").hidden = !shown.length || !takesPlan();
  const lines = shown.findLastIndex(Boolean) + 1;
  planFields.forEach((field, at) => {
    fill(field, shown[at] ?? "");
    field.parentElement.hidden = at > lines && field !== document.activeElement; // one spare, for a new point
  });
});

$("phrase").oninput = () => {
  debate.phrase = $("phrase").value;
  changed();
};
onChange(() => fill($("phrase"), debate.phrase));
onSubmit($("own"), (pressed) => {
  const phrase = $("phrase").value.trim().toLowerCase();
  debate.phrase = "";
  if (phrase) mark(phrase, pressed?.value ?? "pin");
});

$("plan-form").oninput = () => {
  lastRound().plan = planFields.map((field) => field.value);
  changed();
};
onSubmit($("plan-form"), write);
$("replan").onclick = () => {
  lastRound().plan = null;
  write();
};
