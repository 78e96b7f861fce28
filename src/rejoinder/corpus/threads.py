"""One thread's raw records, made into a clean tree with its deltas."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator

from rejoinder.store.schemas import AUTHOR, OTHER, Row
from rejoinder.store.tally import Tally
from rejoinder.text.clean import paragraphs, plain_line

DELTA_BOT = "deltabot"
NO_PARENT = {"0", "-1"}  # as forums whose column of parents cannot be empty write it

_DELETED = re.compile(r"(\\?\[ ?(deleted|removed)( by \w+)? ?\\?\])?", re.IGNORECASE)
_CONFIRMATION = re.compile(r"\W*confirmed\W+1 (delta|point) awarded", re.IGNORECASE)
# Moderators often post these from ordinary accounts, and bots sign themselves.
_NOTICE = re.compile(
    r"^(sorry (\S+ )?|.{0,60}[^\w\s] )?"
    r"(your|this) (comment|post|submission|thread) (has been|was) removed\b"
    r"|^your (comment|post|submission) violate[sd]\b.{0,30}\brule\b"
    r"|^removed\b.{0,30}\brule\b"
    r"|\bI(?: a|')m a bot(?:[,.|]| \|| and this action)",
    re.IGNORECASE,
)


def build_thread(records: Iterable[Row], tally: Tally, bots: Collection[str]) -> Iterator[Row]:
    """The thread's row, if it has a post. Each comment comes after its parent."""
    records = list(records)
    # ConvoKit keeps a thread's title and subreddit apart from its post, in a heading.
    titles = [record["title"] for record in records if record["body"] is None]
    records = [record for record in records if record["body"] is not None]
    if None in titles:
        tally.dropped["other_subreddit"] += len(records)
        return
    posts, comments = _each_once(_with_roots(records), tally)
    if not (post := _opening_post(posts, tally)):
        tally.dropped["post_unclear" if posts else "post_missing"] += len(posts) + len(comments)
        return
    comments = _linked(post, posts, comments)
    winners = _delta_winners(comments)
    # A comment may share its post's id, which then cannot name the post.
    top = "" if post["id"] in comments else post["id"]
    rows = [
        _comment_row(comment, post, bots)
        | {"parent_id": comment["parent_id"] or top, "delta": comment["id"] in winners}
        for comment in _reachable(comments)
    ]
    tally.dropped["parent_missing"] += len(comments) - len(rows)
    tally.counted["comments"] += len(rows)
    tally.counted["deltas"] += sum(row["id"] in winners for row in rows)
    body = [] if _is_deleted(post) else paragraphs(post["body"])
    yield {
        "thread_id": post["thread_id"],
        "title": plain_line(post["title"] or max(titles, default="")),
        "post": "\n\n".join(paragraph.text for paragraph in body),
        "comments": rows,
    }


def _is_deleted(record: Row) -> bool:
    return _DELETED.fullmatch(record["body"].strip()) is not None


def _with_roots(records: list[Row]) -> list[Row]:
    """Takes away each parent that only stands for none."""

    def orphaned(is_root: Callable[[Row], bool]) -> list[Row]:
        return [row | {"parent_id": None} if is_root(row) else row for row in records]

    ids = {record["id"] for record in records}
    records = orphaned(lambda row: row["parent_id"] in NO_PARENT and row["parent_id"] not in ids)
    if any(record["parent_id"] is None for record in records):
        return records  # a comment may then name its own id, which it shares with the post
    return orphaned(
        lambda row: (
            row["parent_id"] == row["id"]
            or (bool(row["title"]) and row["parent_id"] == row["thread_id"] not in ids)
        )
    )


def _each_once(records: Iterable[Row], tally: Tally) -> tuple[dict[str, Row], dict[str, Row]]:
    """Where dumps overlap, keep the fullest copy, whatever order the files came in."""

    def fullness(record: Row) -> tuple[object, ...]:
        known = (not _is_deleted(record), record["author"] != "[deleted]")
        score = (record["score"] is not None, record["score"] or 0)
        return *known, *score, len(record["body"]), record["moderator"], str(record)

    posts: dict[str, Row] = {}
    comments: dict[str, Row] = {}
    for record in records:
        kept = posts if record["parent_id"] is None else comments
        if earlier := kept.get(record["id"]):
            tally.dropped["duplicate"] += 1
            record = max(earlier, record, key=fullness)
        kept[record["id"]] = record
    return posts, comments


def _opening_post(posts: dict[str, Row], tally: Tally) -> Row | None:
    """Some forums give no parent to a reply either. The post then has the thread's id or title."""
    rows = list(posts.values())
    named = [row for row in rows if row["id"] == row["thread_id"]]
    for candidates in (rows, [row for row in rows if row["title"]], named):
        if len(candidates) == 1:
            return candidates[0]
    if rows:
        tally.warn(
            f"Skipped thread {rows[0]['thread_id']}: {len(rows):,} of its rows have no parent_id. "
            "Give one to all but the post."
        )
    return None


def _linked(post: Row, posts: dict[str, Row], comments: dict[str, Row]) -> dict[str, Row]:
    """All but the post, by id. A reply to the post has an empty parent."""
    others = {name: row for name, row in posts.items() if row is not post} | comments
    to_post = {None, post["id"], post["thread_id"]} - others.keys()
    return {
        name: row | {"parent_id": ""} if row["parent_id"] in to_post else row
        for name, row in others.items()
    }


def _delta_winners(comments: dict[str, Row]) -> set[str]:
    """The bot answers the comment that gave the delta, which answers the one that won it."""
    return {name for name, comment in comments.items() if comment["delta"]} | {
        comments[comment["parent_id"]]["parent_id"]
        for comment in comments.values()
        if comment["author"] == DELTA_BOT
        and _CONFIRMATION.match(comment["body"])
        and comment["parent_id"] in comments
    }


def _reachable(comments: dict[str, Row]) -> Iterator[Row]:
    """Depth first from the post, which never reaches an orphan or a loop."""
    replies = defaultdict(list)
    for comment_id in sorted(comments, key=lambda name: (len(name), name), reverse=True):
        replies[comments[comment_id]["parent_id"]].append(comments[comment_id])
    waiting = replies.pop("", [])
    while waiting:
        comment = waiting.pop()
        yield comment
        waiting += replies.pop(comment["id"], [])


def _comment_row(comment: Row, post: Row, bots: Collection[str]) -> Row:
    deleted = _is_deleted(comment)
    body = [] if deleted else paragraphs(comment["body"])
    text = "\n\n".join(paragraph.text for paragraph in body if not paragraph.quoted)
    quoted = [at for at, paragraph in enumerate(body) if paragraph.quoted]
    notice = comment["moderator"] or comment["author"] in bots or _NOTICE.search(text)
    by_author = comment["author"] == post["author"] and post["author"] not in ("", "[deleted]")
    return {
        "id": comment["id"],
        "text": text,
        "score": comment["score"],
        "speaker": AUTHOR if by_author else OTHER,
        "kind": "deleted" if deleted else "notice" if notice else "argument",
        "quotes": [paragraph.text for paragraph in body if paragraph.quoted],
        "quote_places": [at - number for number, at in enumerate(quoted)],
    }
