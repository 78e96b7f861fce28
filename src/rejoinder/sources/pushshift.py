"""Reddit's posts and comments, as the dumps hold them and as the API and Tan et al. nest them."""

import re
from collections.abc import Iterator
from typing import Any

from numpy import base_repr

from rejoinder.sources.forums import NOTHING, bare_id, score_field
from rejoinder.sources.lines import text_field
from rejoinder.store.schemas import Row

_THINGS = ("t1", "t3")
# In a table's cell. No id has ten characters, so that many digits are the number that one spells.
_NUMBER = re.compile(r"\d{1,15}\.0|\d{10,15}")


def unnested(value: Any) -> Iterator[Row | ValueError]:
    """Every post, comment and `more` stub in a JSON value, with its keys in lower case."""
    # Each waits with the ids that its place in the tree implies.
    waiting: list[tuple[Any, Row]] = [(value, {})]
    while waiting:
        item, implied = waiting.pop()
        if isinstance(item, list):
            waiting += [(inner, implied) for inner in reversed(item)]
        elif isinstance(item, dict):
            raw = {key.lower(): field for key, field in item.items()}
            if (inner := _wrapped(raw)) is not None:
                waiting.append((inner, implied))
                continue
            yield (raw := implied | raw)
            if isinstance(below := raw.get("comments") or raw.get("replies"), dict | list):
                waiting.append((below, _implied_by(raw)))
        elif not implied:  # Tan et al. name replies by id, and give them in full elsewhere
            yield ValueError("not a JSON object")


def _wrapped(raw: Row) -> Any:
    """What a listing, or the answer of an archive's API, holds."""
    data = raw.get("data")
    if isinstance(data, dict):
        kind = str(raw.get("kind")).lower()
        if kind == "listing":
            return {key.lower(): field for key, field in data.items()}.get("children")
        return data if kind in _THINGS else None
    return data if isinstance(data, list) and "id" not in raw else None


def _implied_by(raw: Row) -> Row:
    own = raw.get("id")
    if not isinstance(own, str | int):
        return {"link_id": raw.get("link_id")}
    if raw.get("parent_id"):
        return {"link_id": raw.get("link_id"), "parent_id": f"t1_{bare_id(str(own))}"}
    return dict.fromkeys(("link_id", "parent_id"), f"t3_{bare_id(str(own))}")


def reddit_record(raw: Row) -> Row | None:
    """A row of RECORDS, with its subreddit. A stub or a comment with no body gives none."""
    if raw.get("kind") == "more":
        return None
    own_id = _bare(text_field(raw, "id" if raw.get("id") is not None else "name", ""))
    if not own_id:
        raise ValueError("no `id` field")
    parent, link = _parent(raw), _bare(_given(raw, "link_id"))
    is_root = link in ("", own_id) and (
        not parent or (_bare(parent) == own_id and bool(raw.get("title")))
    )
    if is_root and raw.get("title") is not None:
        if "selftext" not in raw and raw.get("text"):
            raise ValueError("a `title` and a text, but neither `selftext` nor `thread_id`")
        body = text_field(raw, "selftext", "") or text_field(raw, "body", "")
        thread_id, parent_id = own_id, None
    elif not parent and not link:
        raise ValueError("neither a post's `title` nor a comment's `link_id`")
    elif raw.get("body") is None:
        if raw.get("text"):
            raise ValueError("a `text`, but no `thread_id`")
        return None
    elif not parent and "parent_id" not in raw:
        raise ValueError("a comment with no `parent_id` field")
    else:
        thread_id, body = _bare(text_field(raw, "link_id")), text_field(raw, "body")
        # Posts and comments are numbered apart, so a comment may share its thread's id.
        to_post = _bare(parent) == thread_id and not parent.startswith("t1_")
        parent_id = "" if to_post else _bare(parent)
    return {
        "thread_id": thread_id,
        "id": own_id,
        "parent_id": parent_id,
        "author": text_field(raw, "author", "").strip().lower(),
        "title": text_field(raw, "title", ""),
        "body": body,
        "score": score_field(raw),
        "moderator": is_distinguished(raw),
        "delta": False,
        "subreddit": text_field(raw, "subreddit", ""),
    }


def is_distinguished(raw: Row) -> bool:
    return text_field(raw, "distinguished", "").lower() in ("moderator", "admin")


def _parent(raw: Row) -> str:
    """Some dumps give an id as the number that it spells in base 36, and none for the post."""
    parent = _given(raw, "parent_id")
    if parent in ("0", "0.0"):
        return ""
    is_number = isinstance(raw.get("parent_id"), int) or _NUMBER.fullmatch(parent)
    if is_number and text_field(raw, "link_id", "").startswith("t3_"):
        return base_repr(int(parent.removesuffix(".0")), 36).lower()
    return parent


def _given(raw: Row, name: str) -> str:
    text = text_field(raw, name, "").strip().lower()
    return "" if text in NOTHING else text


def _bare(identifier: str) -> str:
    return bare_id(identifier.strip().lower())
