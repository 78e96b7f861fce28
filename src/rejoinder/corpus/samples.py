"""From a thread to (post, history, target) samples, through the filters of the thesis's 4.2."""

from collections.abc import Iterator
from dataclasses import dataclass

from rejoinder.config.data_settings import SampleSettings
from rejoinder.corpus.opposition import load_cues
from rejoinder.corpus.quotes import Answered, answered_lines
from rejoinder.store.ids import text_id
from rejoinder.store.rows import ClassifiedThread, Comment, HistoryTurn, SampleRow
from rejoinder.store.schemas import AUTHOR
from rejoinder.store.tally import Tally
from rejoinder.text.tokens import is_longer, tokenized
from rejoinder.text.wordlist import WordList

# In the order applied, each with what controls it. A paragraph counts under the first that fits.
FILTERS = {
    "quoted": "a quotation is the opponent's text",
    "deleted": "the comment is deleted",
    "notice": "the comment is a bot's or a moderator's; see threads.bots",
    "not_upvoted": "the comment won no delta and scores 0 or less",
    "off_topic": "the domain classifier; see domain.thresholds, or leave out --abstracts",
    "title_word": "see samples.title_words",
    "short_post": "see samples.post_longer_than",
    "toxic_post": "see samples.toxic_list and samples.toxic_allowed",
    "by_author": "see samples.author_targets",
    "deleted_history": "a comment above the target is deleted",
    "notice_history": "a comment above the target is a bot's or a moderator's",
    "short_history": "see samples.turn_longer_than",
    "short_target": "see samples.target_longer_than",
    "toxic_target": "see samples.toxic_targets",
    "insulting_target": "see samples.insulting_targets",
    "unopposed_target": "see samples.unopposed_targets",
}
_RANK = {name: rank for rank, name in enumerate(FILTERS)}
TOXIC_WORD = "toxic word: "


@dataclass(frozen=True)
class _Path:
    """The comments from the post down to one of them."""

    turns: tuple[HistoryTurn, ...] = ()
    depth: int = 0
    fault: str | None = None


def split_of(thread_id: str, settings: SampleSettings) -> str:
    """By a hash of the id alone, so that adding threads moves none."""
    from_top = 10_000 - int(text_id(thread_id), 16) % 10_000
    if from_top <= round(settings.test_share * 10_000):
        return "test"
    held_out = round((settings.test_share + settings.validation_share) * 10_000)
    return "validation" if from_top <= held_out else "train"


def thread_samples(
    thread: ClassifiedThread, tally: Tally, settings: SampleSettings, toxic: WordList
) -> Iterator[SampleRow]:
    thread_id = thread["thread_id"]
    split = split_of(thread_id, settings)
    thread_fault = _thread_fault(thread, tally, settings, toxic)
    paths: dict[str, _Path] = {}
    opening = HistoryTurn(speaker=AUTHOR, text=f"{thread['title']}\n{thread['post']}")
    kept = 0
    for comment in thread["comments"]:
        # Parents come first, so a parent that is not there yet is the post.
        above = paths.get(comment["parent_id"], _Path())
        paths[comment["id"]] = _extended(above, comment, settings)
        fault = _first(thread_fault, above.fault, _comment_fault(comment, settings))
        tally.dropped["quoted"] += len(comment["quotes"])
        if comment["kind"] == "argument" and comment["score"] is None:
            tally.counted["comments_without_score"] += 1
        if comment["quotes"] and not comment["text"]:
            continue
        said = [opening, *above.turns]
        answered = {} if fault else answered_lines(comment, said)
        for number, target in enumerate(comment["text"].split("\n\n")):
            quote = answered.get(number)
            if reason := (
                fault
                or _target_fault(target, tally, settings, toxic)
                or _manner_fault(target, said[-1], quote, settings)
            ):
                tally.dropped[reason] += 1
                continue
            kept += 1
            context_id = f"{thread_id}/{comment['parent_id'] if above.depth else ''}"
            history = list(above.turns)
            if quote and settings.quoted_line == "keep":
                tally.counted["samples_with_quoted_line"] += 1
                context_id += f"/{text_id(quote.line['text'])}"
                history.append(quote.line)
            tally.counted["history_cut_to_max_turns"] += above.depth > len(above.turns)
            yield {
                "sample_id": f"{thread_id}/{comment['id']}/{number}",
                "thread_id": thread_id,
                "comment_id": comment["id"],
                "context_id": context_id,
                "split": split,
                "title": thread["title"],
                "post": thread["post"],
                "history": history,
                "depth": above.depth,
                "target": target,
            }
    tally.counted[f"{split}_samples"] += kept
    tally.counted[f"{split}_threads"] += kept > 0


def _first(*faults: str | None) -> str | None:
    return min(filter(None, faults), key=_RANK.__getitem__, default=None)


def _extended(above: _Path, comment: Comment, settings: SampleSettings) -> _Path:
    fault = None
    if comment["kind"] != "argument":
        fault = f"{comment['kind']}_history"
    elif not is_longer(comment["text"], settings.turn_longer_than):
        fault = "short_history"
    turns = (*above.turns, HistoryTurn(speaker=comment["speaker"], text=comment["text"]))
    return _Path(turns[-settings.max_turns :], above.depth + 1, _first(above.fault, fault))


def _thread_fault(
    thread: ClassifiedThread, tally: Tally, settings: SampleSettings, toxic: WordList
) -> str | None:
    if not thread["in_domain"]:
        return "off_topic"
    endings = ("", "s", "d", "ed")
    if WordList(w + end for w in settings.title_words for end in endings).find(thread["title"]):
        return "title_word"
    if not is_longer(thread["post"], settings.post_longer_than):
        return "short_post"
    return "toxic_post" if _is_toxic(f"{thread['title']}\n{thread['post']}", tally, toxic) else None


def _comment_fault(comment: Comment, settings: SampleSettings) -> str | None:
    if comment["kind"] != "argument":
        return comment["kind"]
    if not comment["delta"] and comment["score"] is not None and comment["score"] <= 0:
        return "not_upvoted"
    if comment["speaker"] == AUTHOR and settings.author_targets == "drop":
        return "by_author"
    return None


def _target_fault(
    target: str, tally: Tally, settings: SampleSettings, toxic: WordList
) -> str | None:
    if not is_longer(target, settings.target_longer_than):
        return "short_target"
    if settings.toxic_targets == "drop" and _is_toxic(target, tally, toxic):
        return "toxic_target"
    return None


def _manner_fault(
    target: str, parent: HistoryTurn, quote: Answered | None, settings: SampleSettings
) -> str | None:
    if "drop" not in (settings.insulting_targets, settings.unopposed_targets):
        return None
    cues, tokens = load_cues(), tokenized(target)
    if settings.insulting_targets == "drop" and cues.is_insulting(tokens):
        return "insulting_target"
    line, directly = quote or (parent, False)
    if settings.unopposed_targets == "drop" and not cues.opposes(tokens, line["text"], directly):
        return "unopposed_target"
    return None


def _is_toxic(text: str, tally: Tally, toxic: WordList) -> bool:
    if word := toxic.find(text):
        tally.counted[TOXIC_WORD + word] += 1
    return word is not None
