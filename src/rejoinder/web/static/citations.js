// A reply with its numbered sources, and the passage that a number opens.
// exports.py numbers and cites in the same way.

import { $, button, element } from "./dom.js";

const KINDS = { quote: "Quoted word for word", supported: "Backed by its source", reasoning: "Reasoning, not from a source" };

const oneLine = (text) => text.replace(/\s+/g, " ").trim();
const words = (text) => new Set(text.toLowerCase().match(/[\p{L}\p{N}]{3,}/gu));

// Each sentence keeps its own passages, so that a saved debate outlives the index.
export function withSources({ text, sentences, evidence }) {
  if (!sentences.length) return text ? [{ text, kind: "reasoning", phrases: [], sources: evidence }] : [];
  return sentences.map(({ passage_ids, ...sentence }) => ({
    ...sentence,
    sources: evidence.filter(({ passage_id }) => passage_ids.includes(passage_id)),
  }));
}

export function sentencesOf({ reply, added }) {
  const own = reply?.sentences ?? [];
  return [...own, ...added.filter(({ text }) => !own.some((sentence) => sentence.text.includes(text)))];
}

const sourcesOf = (sentences) => [...new Map(sentences.flatMap((s) => s.sources).map((s) => [s.passage_id, s])).values()];

export function numbering(rounds) {
  const ids = sourcesOf(rounds.flatMap(sentencesOf)).map(({ passage_id }) => passage_id);
  return ({ passage_id }) => ids.indexOf(passage_id) + 1;
}

export function citation({ author, title, outlet, date, page }) {
  return [author, title && `“${title}”`, outlet, date, page && `page ${page}`].filter(Boolean).join(", ");
}

// A sentence that only holds a quote has its own quotation marks.
function spelt({ text, kind, sources, lead }) {
  const isWhole = kind === "quote" && sources.some((source) => oneLine(source.text).includes(oneLine(text)));
  return [lead, isWhole ? `“${text}”` : text].filter(Boolean).join(" ");
}

export function plainText(round) {
  const sentences = sentencesOf(round);
  const number = numbering([round]);
  const cited = sentences.flatMap((sentence) => [spelt(sentence), ...sentence.sources.map((s) => `[${number(s)}]`)]);
  const sources = sourcesOf(sentences).map((s) => `[${number(s)}] ${[citation(s), s.url].filter(Boolean).join(". ")}`);
  return `${cited.join(" ")}\n\n${sources.join("\n")}`.trim();
}

// Only a web address is a link. A file's path, or any other scheme, stays text.
function origin({ url, outlet }) {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) return element("span", { className: "quiet" }, url);
  const { host } = new URL(url);
  return element("a", { href: url, target: "_blank", rel: "noreferrer" }, host === outlet ? "Open\u00a0it" : host);
}

// The quote itself, or else the passage's sentence that shares most words with the reply's.
function bestMatch(passage, text) {
  const quotes = [text, text.match(/["“](.+)["”]/)?.[1]].filter(Boolean).map(oneLine);
  const exact = quotes.find((quote) => passage.includes(quote));
  if (exact) return exact;
  const wanted = words(text);
  const shared = (sentence) => [...words(sentence)].filter((word) => wanted.has(word)).length;
  const segments = new Intl.Segmenter("en", { granularity: "sentence" }).segment(passage);
  const sentences = [...segments].map(({ segment }) => segment.trim());
  return sentences.filter(shared).sort((a, b) => shared(b) - shared(a))[0] ?? "";
}

export function showPassage(source, text) {
  const passage = oneLine(source.text);
  const match = bestMatch(passage, text);
  const start = passage.indexOf(match);
  $("passage-heading").textContent = source.title ?? "Source";
  $("passage-origin").replaceChildren(citation({ ...source, title: null }), " ", origin(source));
  $("passage-text").replaceChildren(passage.slice(0, start), match && element("mark", {}, match), passage.slice(start + match.length));
  $("passage").showModal();
}

export function replyParts(round, number) {
  const sentences = sentencesOf(round);
  const cited = (sentence, at) => [
    element("span", { className: sentence.kind, title: KINDS[sentence.kind] }, spelt(sentence)),
    ...sentence.sources.map((source) =>
      button(`mark ${at} ${source.passage_id}`, `${number(source)}`, () => showPassage(source, sentence.text), {
        className: "mark",
        ariaLabel: `Source ${number(source)}: ${KINDS[sentence.kind]}`,
      }),
    ),
    " ",
  ];
  const kinds = Object.keys(KINDS).filter((kind) => sentences.some((sentence) => sentence.kind === kind));
  const listed = (source) => element("li", { value: number(source) }, citation(source), " ", origin(source));
  return [
    element("p", { className: "argument" }, ...sentences.flatMap(cited)),
    element("p", { className: "legend" }, ...kinds.map((kind) => element("span", { className: kind }, KINDS[kind]))),
    element("ol", { className: "sources", ariaLabel: "Sources" }, ...sourcesOf(sentences).map(listed)),
  ];
}
