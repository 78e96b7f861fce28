"""A debate file's own names for its fields, turned into ours."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from rejoinder.config.data_settings import DEBATE_FIELDS
from rejoinder.store.schemas import Row

# As exports of Reddit name them. Each is read only where the field itself is absent.
_SYNONYMS = {"author": ("authorname", "username"), "score": ("ups", "upvotes")}
# These might be the field or something else, so the user is told and has to choose.
_LOOKALIKES = {
    "author": re.compile(r"author|user|speaker|poster|writer|^by$"),
    "score": re.compile(r"score|vote|like|karma|points|rating"),
    "title": re.compile(r"^(?!link_).*(title|subject|headline)"),
}


def bare_name(name: str) -> str:
    """`Thread ID`, `threadId` and `thread_id` are one name."""
    return re.sub(r"[\W_]", "", name.lower())


def how_to_map(ours: str, theirs: str = "COLUMN") -> str:
    return f"--set 'threads.columns={ours}={theirs}'"


class Columns:
    """Renames the fields of one file's rows. `chosen` gives the user's name for each of ours."""

    def __init__(self, chosen: Mapping[str, str]) -> None:
        self._chosen = chosen
        self._seen: dict[str, None] = {}
        # Rows mostly have the same keys, so the names are worked out once for all of those.
        self._sources = lru_cache(maxsize=256)(self._find_sources)

    @property
    def id_names(self) -> set[str]:
        """The bare names by which a header is told from a title above it."""
        return {"id", "threadid", "parentid", "linkid", *map(bare_name, self._chosen.values())}

    def renamed(self, raw: Row) -> Row:
        if not (sources := self._sources(tuple(raw))):
            return raw
        rest = {name: value for name, value in raw.items() if name not in sources.values()}
        return rest | {ours: raw[theirs] for ours, theirs in sources.items()}

    def _find_sources(self, names: tuple[str, ...]) -> dict[str, str]:
        present = {bare_name(name): name for name in names}
        sources = {
            ours: present[bare_name(theirs)]
            for ours, theirs in self._chosen.items()
            if bare_name(theirs) in present
        }
        for ours in DEBATE_FIELDS:
            for spelling in () if ours in names else (bare_name(ours), *_SYNONYMS.get(ours, ())):
                if spelling in present and present[spelling] not in sources.values():
                    sources.setdefault(ours, present[spelling])
        if "meta" not in names:  # ConvoKit's fields have a reader of their own
            self._seen |= dict.fromkeys(
                [*(n for n in names if n not in sources.values()), *sources]
            )
        return sources

    def doubts(self) -> Iterator[str]:
        """Once the file is read: each field that it may hold under a name that went unread."""
        for ours, theirs in self._chosen.items():
            if self._seen and ours not in self._seen:
                yield f"has no `{theirs}`, which threads.columns names."
        for ours, alike in _LOOKALIKES.items():
            theirs = next(filter(alike.search, self._seen), "")
            if theirs and ours not in self._seen and ours not in self._chosen:
                yield f"has no `{ours}`. If `{theirs}` holds it, add {how_to_map(ours, theirs)}."
