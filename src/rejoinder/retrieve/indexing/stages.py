"""What `index` and the Spark stages must agree on, for each to reuse the other's results."""

from collections.abc import Iterator

from rejoinder.config.settings import Settings
from rejoinder.sources.documents import read_articles
from rejoinder.store.paths import AnyPath
from rejoinder.store.schemas import ArticleRow
from rejoinder.store.tally import Tally

# Raise a stage's version when the same settings and inputs would give other rows.
VERSIONS = {"passages": 2, "phrases": 2, "index": 2}


def file_articles(
    path: AnyPath, name: str, tally: Tally, settings: Settings, strict: bool = False
) -> Iterator[ArticleRow]:
    share, chosen = settings.inputs.max_malformed_share, settings.passages
    return read_articles(
        path, tally, share, chosen.urls, name=name, text_field=chosen.text_field, strict=strict
    )


def cited_digest(name: str, content: str) -> str:
    """A document's part in a fingerprint. Passages cite its name, so a moved file has changed."""
    return f"{content} {name}"


def skipped_details(tally: Tally) -> dict[str, object]:
    """For the manifest, whose warnings name only the first few."""
    return {"skipped": dict(sorted(tally.skipped.items()))} if tally.skipped else {}
