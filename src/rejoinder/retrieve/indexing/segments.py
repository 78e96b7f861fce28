"""Segments: about a megabyte of articles each, with all that can be made from an article alone.

They are kept between runs. Whatever depends on the other articles, such as which copy is kept, is
worked out again from them. They are Arrow files, which are mapped and not read.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from rejoinder.config.settings import Settings
from rejoinder.corpus.passages import article_passages, is_short
from rejoinder.corpus.phrases import with_phrases
from rejoinder.corpus.sketches import sketch
from rejoinder.errors import UserError
from rejoinder.store.ids import fingerprint
from rejoinder.store.paths import replacing
from rejoinder.store.schemas import ARTICLES, PHRASES, ArticleRow
from rejoinder.store.tally import Tally

SEGMENT_CHARACTERS = 2**20
_KINDS = ("uncut", "articles", "passages")

# An article is known by the key of its file and its number there, and so are its passages.
_ORIGIN = [pa.field("file", pa.string()), pa.field("number", pa.int64())]
_ARTICLES = pa.schema([*ARTICLES, *_ORIGIN])
_MEASURES = pa.schema(
    {
        "length": pa.int32(),
        "sketch": pa.list_(pa.int32()),
        "passages": pa.int32(),
        "tally": pa.string(),  # what cutting the article dropped and counted, as JSON
    }
)
_CUT_ARTICLES = pa.schema([*_ARTICLES, *_MEASURES])
_PASSAGES = pa.schema([*PHRASES, *_ORIGIN])


class FileArticle(NamedTuple):
    file: str
    number: int
    article: ArticleRow


def write_segments(folder: Path, articles: Iterable[FileArticle]) -> None:
    """Store the articles in new segments, which `cut` then finishes."""
    for batch in _batches(articles):
        name = fingerprint([(file, number) for file, number, _ in batch])
        rows = [{**article, "file": file, "number": number} for file, number, article in batch]
        _write(folder / f"{name}.uncut", pa.Table.from_pylist(rows, _ARTICLES))


def _batches(articles: Iterable[FileArticle]) -> Iterator[list[FileArticle]]:
    batch, characters = [], 0
    for found in articles:
        batch.append(found)
        characters += len(found.article["text"])
        if characters >= SEGMENT_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def uncut(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.uncut"))


def sizes(folder: Path) -> dict[str, int]:
    return {path.name: path.stat().st_size for kind in _KINDS for path in folder.glob(f"*.{kind}")}


def cut(path: Path, settings: Settings) -> None:
    """Make a segment's sketches, passages and phrases. Nearly all of a build's time goes here."""
    articles, passages = _mapped(path).to_pylist(), []
    for article in articles:
        tally, text = Tally(), article["text"]
        origin = {field.name: article[field.name] for field in _ORIGIN}
        made = list(article_passages(article, tally, settings.passages))
        passages += [{**with_phrases(passage, settings.phrases), **origin} for passage in made]
        article.update(
            length=len(text),
            sketch=None if is_short(article, settings.passages) else sketch(text),
            passages=len(made),
            tally=json.dumps([tally.dropped, tally.counted]),
        )
    _write(path.with_suffix(".passages"), pa.Table.from_pylist(passages, _PASSAGES))
    _write(path.with_suffix(".articles"), pa.Table.from_pylist(articles, _CUT_ARTICLES))
    path.unlink()


def keep_only(folder: Path, files: Sequence[str]) -> None:
    """Delete the rows of every other file."""
    wanted = pa.array(files, pa.string())
    for kind in _KINDS:
        for path in folder.glob(f"*.{kind}"):
            table = _mapped(path)
            live = pc.is_in(table["file"], wanted)
            if not pc.any(live).as_py():
                path.unlink()
            elif not pc.all(live).as_py():
                _write(path, table.filter(live))


def read_segments(folder: Path) -> tuple[pa.Table, pa.Table]:
    """All the articles, and all their passages in the same order."""
    names = sorted(folder.glob("*.articles"))
    passages = [found for name in names if (found := name.with_suffix(".passages")).exists()]
    return (
        pa.concat_tables([_CUT_ARTICLES.empty_table(), *map(_mapped, names)]),
        pa.concat_tables([_PASSAGES.empty_table(), *map(_mapped, passages)]),
    )


def _mapped(path: Path) -> pa.Table:
    try:
        with pa.memory_map(str(path)) as file:
            return pa.ipc.open_file(file).read_all()
    except pa.ArrowInvalid as error:
        raise UserError(f"{path} is damaged. Delete {path.parent} and run again.") from error


def _write(path: Path, table: pa.Table) -> None:
    with replacing(path) as draft, pa.ipc.new_file(str(draft), table.schema) as writer:
        writer.write_table(table)
