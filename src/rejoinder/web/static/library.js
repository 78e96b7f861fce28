// The two lists: the saved debates, and the documents, which takes more.

import { Failure, getJson, request } from "./api.js";
import { $, button, counted, element, redraw } from "./dom.js";
import { findEvidence } from "./evidence.js";
import { debate, openId } from "./saving.js";
import { withProgress } from "./status.js";

const quiet = (text) => text && element("span", { className: "quiet" }, text);

// Shows how the work goes, and the reason if it fails.
async function attempt(status, doing, work) {
  Object.assign(status, { textContent: doing, className: "" });
  try {
    status.textContent = (await work()) ?? "";
  } catch (failure) {
    Object.assign(status, { textContent: failure.message, className: "failed" });
  }
}

function debateItem({ id, title, rounds, forked, time }) {
  const when = new Date(time * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const about = [when, counted(rounds, "round"), forked && "a copy from another tab", id === openId() && "open now"];
  const remove = () => confirm(`Delete “${title}” for good?`) && attempt($("debates-status"), "", () => deleteDebate(id));
  return element(
    "li",
    {},
    element("span", {}, element("a", { href: `?debate=${id}` }, title), quiet(about.filter(Boolean).join(" · "))),
    button(id, "Delete", remove, { ariaLabel: `Delete ${title}` }),
  );
}

async function listDebates() {
  const debates = await getJson("/api/debates");
  redraw($("debate-list"), debates.map(debateItem));
  return debates.length ? "" : "There is none yet. A debate is saved as you type.";
}

async function deleteDebate(id) {
  await request(`/api/debates/${id}`, { method: "DELETE" });
  if (id === openId()) location.assign("/");
  return listDebates();
}

$("show-debates").onclick = () => {
  $("debates").showModal();
  attempt($("debates-status"), "", listDebates);
};

function documentItem({ name, passages, reason, upload }) {
  const about = [passages && counted(passages, "passage"), reason && `${passages ? "Read in part" : "Skipped"}: ${reason}`];
  const remove = () => reindex(`Removing ${name}…`, `/${encodeURIComponent(upload)}`, { method: "DELETE" });
  return element(
    "li",
    {},
    element("span", {}, name, quiet(about.filter(Boolean).join(" · "))),
    upload && button(name, "Remove", remove, { ariaLabel: `Remove ${name}` }),
  );
}

function showDocuments({ passages, demo, closed, documents, more }) {
  const held = more ? `more than these ${documents.length} documents` : counted(documents.length, "document");
  $("holdings").textContent = `Replies draw on ${counted(passages, "passage")} from ${held}. ${closed ?? ""}`;
  $("drop").hidden = Boolean(closed);
  $("replaces").hidden = !demo;
  redraw($("document-list"), documents.map(documentItem));
}

function reindex(doing, path, options, check = () => {}) {
  return attempt($("documents-status"), doing, async () => {
    check();
    const response = await withProgress($("documents-progress"), request(`/api/documents${path}`, options));
    showDocuments(await response.json());
    if (debate.evidence) findEvidence();
    return "Done. The next reply draws on the documents below.";
  });
}

function upload(files) {
  const { most, megabytes } = $("files").dataset;
  const body = new FormData();
  for (const file of files) body.append("files", file);
  return reindex(`Adding ${counted(files.length, "file")}…`, "", { method: "POST", body }, () => {
    const bytes = files.reduce((sum, { size }) => sum + size, 0);
    if (files.length > most || bytes > megabytes * 2 ** 20) {
      throw new Failure(`Nothing was added: that is more than ${most} files or ${megabytes} MB. For more, use \`rejoinder index\`.`);
    }
  });
}

async function openDocuments() {
  if (!$("documents").open) $("documents").showModal();
  await attempt($("documents-status"), "", async () => showDocuments(await getJson("/api/documents")));
}

$("show-documents").onclick = openDocuments;
$("files").onchange = async ({ target }) => {
  if (target.files.length) await upload([...target.files]);
  target.value = "";
};

const hasFiles = (event) => event.dataTransfer.types.includes("Files");
const showTarget = (isShown) => document.body.classList.toggle("dragging", isShown);
addEventListener("dragover", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  showTarget(true);
});
addEventListener("dragleave", () => showTarget(false));
addEventListener("drop", async (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  showTarget(false);
  const files = [...event.dataTransfer.files];
  await openDocuments();
  // The demo's articles would be replaced, which nobody should learn afterwards.
  if ($("replaces").hidden || confirm("Replace the demo's made-up articles with your files?")) upload(files);
});
