"""A debate as Markdown or Word, with numbered citations. In both, all its text stays text."""

import io
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple
from urllib.parse import quote

from flask import Blueprint, Response, abort, send_file

from rejoinder.text.cells import one_line
from rejoinder.web.debates import CitedSentence, Round, SavedDebate, Source, posted

OUTDATED = "This reply answers an earlier wording."

_MARKDOWN_SIGNS = re.compile(r"[\\`*_\[\]<>#|~&$]|^[-+=]|(?<=\d)[.)](?= |$)")
_WEB_ADDRESS = re.compile(r"https?://", re.IGNORECASE)
_WORD_STYLES = {
    "title": "Title",
    "heading": "Heading 1",
    "source": "List Number",
    "note": "Caption",
}


class Run(NamedTuple):
    text: str  # on one line
    kind: Literal["text", "mark", "link"] = "text"


class Block(NamedTuple):
    kind: Literal["title", "heading", "paragraph", "source", "note"]
    runs: list[Run]  # with a space between each two


def export_routes() -> Blueprint:
    routes = Blueprint("exports", __name__)

    @routes.post("/api/export/<suffix>")
    def export(suffix: str) -> Response:
        """The debate comes with the request, so even one that cannot be saved can be kept."""
        if not (write := {"md": markdown, "docx": word}.get(suffix)):
            abort(404, "The formats are md and docx.")
        content = io.BytesIO(write(posted(SavedDebate)))
        return send_file(content, as_attachment=True, download_name=f"debate.{suffix}")

    return routes


def markdown(debate: SavedDebate) -> bytes:
    def spelt(run: Run) -> str:
        if run.kind == "link":
            return f"<{quote(run.text, safe=':/?#@!$&()*+,;=%')}>"
        return run.text if run.kind == "mark" else _MARKDOWN_SIGNS.sub(r"\\\g<0>", run.text)

    lines, sources = [], 0
    for kind, runs in _blocks(debate):
        sources += kind == "source"
        starts = {"title": "# ", "heading": "## ", "source": f"{sources}. ", "note": "> "}
        lines.append(starts.get(kind, "") + " ".join(map(spelt, runs)))
    return ("\n\n".join(lines) + "\n").encode()


def word(debate: SavedDebate) -> bytes:
    import docx

    document = docx.Document()
    document.core_properties.title = debate.title
    document.core_properties.author = document.core_properties.comments = ""
    for kind, runs in _blocks(debate):
        document.add_paragraph(" ".join(run.text for run in runs), _WORD_STYLES.get(kind))
    document.save(file := io.BytesIO())
    return file.getvalue()


def _blocks(debate: SavedDebate) -> Iterator[Block]:
    """Sources are numbered as they are first cited, as on the page."""
    sources: dict[str, Source] = {}
    yield _plain("title", debate.title)
    for number, round_ in enumerate(debate.rounds):
        yield _plain("heading", "Your answer" if number else "The opinion")
        yield from (_plain("paragraph", line) for line in round_.text.splitlines() if line.strip())
        if sentences := _sentences(round_):
            yield _plain("heading", "Reply")
            yield Block("paragraph", [run for s in sentences for run in _cited(s, sources)])
        if reply := round_.reply:
            is_outdated = reply.answered != [debate.rounds[0].text, round_.text]
            if notes := [OUTDATED] * is_outdated + reply.notes:
                yield _plain("note", " ".join(notes))
    if sources:
        yield _plain("heading", "Sources")
        yield from (Block("source", _citation(source)) for source in sources.values())


def _plain(kind: Literal["title", "heading", "paragraph", "note"], text: str) -> Block:
    return Block(kind, [Run(one_line(text))])


def _sentences(round_: Round) -> list[CitedSentence]:
    own = round_.reply.sentences if round_.reply else []
    return [*own, *(a for a in round_.added if not any(a.text in s.text for s in own))]


def _cited(sentence: CitedSentence, sources: dict[str, Source]) -> Iterator[Run]:
    """A sentence that only holds a quote has its own quotation marks."""
    text = one_line(sentence.text)
    is_whole = sentence.kind == "quote" and any(text in one_line(s.text) for s in sentence.sources)
    if sentence.lead:
        yield Run(one_line(sentence.lead))
    yield Run(f"“{text}”" if is_whole else text)
    for source in sentence.sources:
        sources.setdefault(source.passage_id, source)
        yield Run(f"[{list(sources).index(source.passage_id) + 1}]", "mark")


def _citation(source: Source) -> list[Run]:
    title, page = source.title and f"“{source.title}”", source.page and f"page {source.page}"
    stated = ", ".join(filter(None, [source.author, title, source.outlet, source.date, page or ""]))
    origin = Run(one_line(source.url), "link" if _WEB_ADDRESS.match(source.url) else "text")
    return [Run(f"{one_line(stated)}."), origin] if stated else [origin]
