"""The JSON lines that Hua and Wang released in 2019: replies with their evidence already found.

The fields are those that their loaders read. This has never run on the released files themselves.
"""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from rejoinder.errors import UserError
from rejoinder.sources.lines import FORGIVEN_LINES, json_object, opened, read_records, text_field
from rejoinder.store.paths import AnyPath
from rejoinder.store.schemas import Row
from rejoinder.store.tally import Tally

HEAD_CHARACTERS = 2**20  # of a file, in which its first record must end
MAX_TEXT_CHARACTERS = 200_000

_SHAPES = ({"op", "target_counterarg"}, {"op", "op_retrieved_passages"}, {"tid", "rr"})
_SPLITS = {
    "train": "train",
    **dict.fromkeys(("dev", "val", "valid", "validation"), "validation"),
    "test": "test",
}
_STYLES = {"claim": "claim", "premise": "premise", "functional": "filler"}
_THEIR_VOCABULARY = "vocab.txt"  # lies beside the examples


def released_files(debates: Sequence[AnyPath]) -> tuple[AnyPath, ...]:
    """The released files among --debates, which must be all of them or none."""
    # In S3 each look is a request, so of a thousand dumps only the likely few are opened.
    likely = (path for at, path in enumerate(debates) if not at or _named_splits(path))
    if not (found := next(filter(is_released, likely), None)):
        return ()
    files = tuple(path for path in debates if path.name.lower() != _THEIR_VOCABULARY)
    for path in files:
        if not _starts_as_released(path):
            raise UserError(
                f"{found} holds Hua and Wang's released examples, but {path} does not start with "
                "one. They cannot be mixed with other debates: give --debates one kind alone."
            )
        file_split(path)
    return files


def is_released(path: AnyPath) -> bool:
    with suppress(UserError):  # a damaged file is for its own reader to report
        return _starts_as_released(path)
    return False


def _starts_as_released(path: AnyPath) -> bool:
    with opened(path) as raw, io.TextIOWrapper(raw, "utf-8-sig", "surrogateescape") as file:
        head = file.read(HEAD_CHARACTERS)
    for line in [line for line in head.split("\n") if line.strip()][: FORGIVEN_LINES + 1]:
        with suppress(ValueError):
            fields = json_object(line).keys()
            return any(shape <= fields for shape in _SHAPES)
    return False


def file_split(path: AnyPath) -> str:
    splits = _named_splits(path)
    if len(splits) != 1:
        raise UserError(
            f"{path} holds released examples, but its name does not say of which split. "
            "Put exactly one of the words train, dev and test in it."
        )
    return splits.pop()


def _named_splits(path: AnyPath) -> set[str]:
    return {_SPLITS[word] for word in re.findall("[a-z]+", path.name.lower()) if word in _SPLITS}


def read_released(path: AnyPath, tally: Tally, max_malformed: float) -> Iterator[Row]:
    """Each line's post, reply and passages, in their tokens. What a line lacks is None."""
    return read_records(path, _record, tally, max_malformed)


def _record(line: Row) -> Row:
    if "tid" in line and "rr" in line:  # the references that their scorer reads
        sentences = [{"tokens": tokens} for tokens in _list(line, "rr")]
        line = {"id": line["tid"], "target_counterarg": sentences}
    elif line.get("op") is None:
        raise ValueError("no `op` field")
    record = {
        "thread_id": text_field(line, "id").strip().removeprefix("t3_"),
        "post": None if line.get("op") is None else _text(line["op"], "op"),
        "sentences": _sentences(line),
        "by_post": _passages(line, "op_retrieved_passages"),
        "by_target": _passages(line, "target_retrieved_passages"),
    }
    if not record["thread_id"]:
        raise ValueError("`id` is empty")
    if record["sentences"] is None and record["by_post"] is None:
        raise ValueError("neither `target_counterarg` nor `op_retrieved_passages`")
    return record


def _sentences(line: Row) -> list[Row] | None:
    if line.get("target_counterarg") is None:
        return None
    return [
        {
            "tokens": _text(sentence.get("tokens"), "tokens"),
            "style": _style(sentence),
            "phrases": None
            if sentence.get("selected_keyphrases") is None
            else _texts(sentence, "selected_keyphrases"),
        }
        for sentence in _objects(line, "target_counterarg")
    ]


def _style(sentence: Row) -> str | None:
    """Their EMNLP files have three styles. The ACL files tell only content from filler."""
    if style := text_field(sentence, "style", "").lower():
        if style not in _STYLES:
            raise ValueError(f"`style` is none of {', '.join(_STYLES)}")
        return _STYLES[style]
    if sentence.get("is_content") is None:
        return None
    return "content" if sentence["is_content"] else "filler"


def _passages(line: Row, name: str) -> list[Row] | None:
    if line.get(name) is None:
        return None
    return [
        {
            "tokens": _text(_texts(passage, "sentences"), "sentences"),
            "phrases": _texts(passage, "keyphrases"),
        }
        for passage in _objects(line, name)
    ]


def _list(record: Row, name: str) -> list[Any]:
    if not isinstance(value := record.get(name), list):
        raise ValueError(f"`{name}` is missing, or not a list")
    return value


def _objects(record: Row, name: str) -> list[Row]:
    items = _list(record, name)
    if not all(isinstance(item, dict) for item in items):
        raise ValueError(f"`{name}` is not a list of objects")
    return [{key.lower(): value for key, value in item.items()} for item in items]


def _texts(record: Row, name: str) -> list[str]:
    return [_text(item, name) for item in _list(record, name)]


def _text(value: Any, name: str) -> str:
    """A list of tokens joined by spaces. Keyphrases come joined already."""
    try:
        text = " ".join(value if isinstance(value, list) else [value])
    except TypeError:
        raise ValueError(f"`{name}` is not a list of words") from None
    if len(text) > MAX_TEXT_CHARACTERS:
        raise ValueError(f"`{name}` is longer than {MAX_TEXT_CHARACTERS:,} characters")
    return text if text.isascii() else text_field({name: text}, name)
