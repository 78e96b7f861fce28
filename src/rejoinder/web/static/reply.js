// The debate and its edits live here, and go whole with each request. Text is only ever set as text.

const $ = (id) => document.getElementById(id);
const { route, planners } = document.querySelector("main").dataset;
const obeysStyles = (system) => system !== "" && planners.split(" ").includes(system);

let debate = { opinion: "", history: [] };
let reply = null;
let marks = new Map(); // from a phrase to "pin" or "ban"
let styles = {};
let latest = 0;

function element(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

const copyOf = (template) => $(template).content.firstElementChild.cloneNode(true);
const marked = (from, kind) => [...from.keys()].filter((phrase) => from.get(phrase) === kind);

function report(message, failed = false) {
  $("status").textContent = message;
  $("status").classList.toggle("failed", failed);
}

// Nothing changes unless the request succeeds, so a refused one can be mended and sent again.
async function ask(next, nextMarks, nextStyles) {
  const system = $("system").value;
  const ticket = ++latest;
  const edits = { pin: marked(nextMarks, "pin"), ban: marked(nextMarks, "ban") };
  const body = JSON.stringify({ ...next, ...edits, system, styles: obeysStyles(system) ? nextStyles : {} });
  report("Working…");
  const answer = await fetch(route, { method: "POST", headers: { "Content-Type": "application/json" }, body })
    .then((response) => response.json())
    .catch(() => ({ error: "The server did not answer. Is it still running?" }));
  if (ticket !== latest) return false;
  report(answer.error ?? "", Boolean(answer.error));
  if (answer.error) return false;
  [debate, marks, styles, reply] = [next, nextMarks, nextStyles, answer];
  show();
  return true;
}

function show() {
  const planned = new Set(reply.sentences.flatMap((sentence) => sentence.phrases));
  $("history").replaceChildren(...debate.history.map(turnItem));
  $("text").textContent = reply.text;
  $("notes").textContent = reply.notes.join(" ");
  $("sources").replaceChildren(...reply.evidence.map(sourceItem));
  $("plan").replaceChildren(...reply.sentences.map(sentenceItem));
  $("bank").replaceChildren(...reply.bank.filter((phrase) => !planned.has(phrase)).map(chip));
  $("edits").replaceChildren(...[...marks.keys()].map(chip));
  showMarks();
  $("result").hidden = false;
  $("reply-heading").focus();
}

function turnItem({ speaker, text }) {
  const item = element("li", text, { className: "text" });
  item.prepend(element("b", speaker === "author" ? "You" : "rejoinder"));
  return item;
}

// Only a web address is a link. A file's path, or any other scheme, stays text.
function sourceItem({ url, text, title, author, outlet, date, page }) {
  const item = element("li", text);
  const citation = [author, title && `"${title}"`, outlet, date, page && `page ${page}`].filter(Boolean);
  if (citation.length) item.prepend(element("cite", citation.join(", ")));
  const link = /^https?:\/\//i.test(url) && { href: url, target: "_blank", rel: "noreferrer" };
  item.prepend(element(link ? "a" : "span", url, { className: "origin", ...link }));
  return item;
}

function sentenceItem({ text, style, phrases, passage_ids, kind }, at) {
  const item = copyOf("sentence");
  const select = item.querySelector("select");
  Object.assign(select, { value: style, disabled: !obeysStyles(reply.system) });
  select.ariaLabel = `Style of sentence ${at + 1}`;
  select.onchange = () => (styles[at + 1] = select.value);
  const numbers = passage_ids.map((id) => reply.evidence.findIndex(({ passage_id }) => passage_id === id) + 1);
  // A planned sentence's sources back its phrases, so those carry the numbers.
  const cites = numbers.length && (kind !== "reasoning" || !phrases.length);
  item.querySelector("span").textContent = cites ? `${text} [${numbers}]` : text;
  item.querySelector("ul").append(...phrases.map(chip));
  return item;
}

function chip(phrase) {
  const item = copyOf("chip");
  const source = reply.evidence.findIndex(({ phrases }) => phrases.includes(phrase));
  item.dataset.phrase = phrase;
  item.querySelector("span").textContent = source < 0 ? phrase : `${phrase} [${source + 1}]`;
  for (const button of item.querySelectorAll("button")) {
    button.ariaLabel = `${button.textContent} ${phrase}`;
    button.onclick = () => mark(phrase, marks.get(phrase) === button.value ? null : button.value);
  }
  return item;
}

function mark(phrase, kind) {
  if (kind) marks.set(phrase, kind);
  else marks.delete(phrase);
  const listed = [...$("edits").children].some((item) => item.dataset.phrase === phrase);
  if (!listed) $("edits").append(chip(phrase));
  showMarks();
}

function showMarks() {
  for (const button of document.querySelectorAll(".phrases button")) {
    button.ariaPressed = String(marks.get(button.parentElement.dataset.phrase) === button.value);
  }
}

function onSubmit(form, action) {
  $(form).onsubmit = (event) => {
    event.preventDefault();
    action(event.submitter);
  };
}

onSubmit("start", () => ask({ opinion: $("opinion").value, history: [] }, new Map(), {}));
onSubmit("own", ({ value }) => {
  const phrase = $("phrase").value.trim().toLowerCase();
  if (phrase) mark(phrase, value);
  $("phrase").value = "";
});
// A ban lasts for the debate. Pins and styles belong to one reply.
onSubmit("answer", async () => {
  const turns = [{ speaker: "other", text: reply.text }, { speaker: "author", text: $("turn").value }];
  const bans = new Map([...marks].filter(([, kind]) => kind === "ban"));
  if (await ask({ ...debate, history: [...debate.history, ...turns] }, bans, {})) $("turn").value = "";
});
$("regenerate").onclick = () => ask(debate, marks, styles);
