"""The sections of the settings that turn raw inputs into an index and examples."""

from dataclasses import dataclass
from typing import Annotated, Literal

from rejoinder.config.setting_types import (
    Count,
    Range,
    Share,
    Size,
    Url,
    Weight,
)
from rejoinder.errors import UserError

# Those of the plain format, and then Reddit's own.
DEBATE_FIELDS = (
    *("thread_id", "id", "parent_id", "text", "title", "author", "subreddit", "score"),
    *("delta", "moderator", "link_id", "selftext", "body"),
)


@dataclass(frozen=True)
class SparkSettings:
    cores: Count
    memory_gb: Size
    partitions: Count


@dataclass(frozen=True)
class ServiceSettings:
    s3_endpoint: Url
    search_url: Url
    search_ca: str
    search_writer: Literal["connector", "bulk"]
    retry_seconds: Weight
    mlflow_url: Url


@dataclass(frozen=True)
class InputSettings:
    max_malformed_share: Share


@dataclass(frozen=True)
class ThreadSettings:
    subreddit: str
    bots: tuple[str, ...]
    columns: tuple[str, ...]

    def __post_init__(self) -> None:
        for ours, theirs in self.column_names.items():
            if ours not in DEBATE_FIELDS or not theirs:
                raise UserError(
                    f"threads.columns takes FIELD=COLUMN, such as text=message, and '{ours}' is "
                    f"{'given no column' if ours in DEBATE_FIELDS else 'no field'}. "
                    f"The fields are {', '.join(DEBATE_FIELDS)}."
                )

    @property
    def column_names(self) -> dict[str, str]:
        """The user's name for each of our fields."""
        pairs = (pair.lower().partition("=") for pair in self.columns)
        return {ours.strip(): theirs.strip() for ours, _, theirs in pairs}


@dataclass(frozen=True)
class DomainSettings:
    lexicon: str
    match: Literal["abstract", "title"]
    vocabulary: Size
    regularisation: Weight
    iterations: Size
    thresholds: tuple[Share, ...]
    borderline_posts: Count

    def __post_init__(self) -> None:
        if not self.thresholds:
            raise UserError("domain.thresholds needs one value for each round, and has none.")


@dataclass(frozen=True)
class SampleSettings:
    target_longer_than: Count
    post_longer_than: Count
    turn_longer_than: Count
    title_words: tuple[str, ...]
    toxic_list: str
    toxic_allowed: tuple[str, ...]
    toxic_targets: Literal["keep", "drop"]
    insulting_targets: Literal["keep", "drop"]
    author_targets: Literal["keep", "drop"]
    unopposed_targets: Literal["keep", "drop"]
    quoted_line: Literal["keep", "drop"]
    max_turns: Size
    validation_share: Share
    test_share: Share

    def __post_init__(self) -> None:
        if self.validation_share + self.test_share > 1:
            raise UserError("samples.validation_share and samples.test_share add up to over 1.")


@dataclass(frozen=True)
class PassageSettings:
    text_field: str
    urls: tuple[str, ...]
    near_duplicate: Annotated[float, Range(0.5, 1)]
    min_article_words: Count
    sentences: Size
    longer_than: Count


@dataclass(frozen=True)
class TaggerSettings:
    engine: Literal["embedded", "spark-nlp"]
    model: str
    iterations: Size


@dataclass(frozen=True)
class PhraseSettings:
    min_tokens: Size
    max_tokens: Size


@dataclass(frozen=True)
class IndexSettings:
    engine: Literal["embedded", "elasticsearch", "opensearch"]
    shards: Size


@dataclass(frozen=True)
class RetrieveSettings:
    content_words_over: Count
    distinct_words_over: Count
    per_query: Size
    passages: Size
    train_source: Literal["post", "target"]
    validation_source: Literal["post", "target"]
    oracle: bool


@dataclass(frozen=True)
class RetrieverSettings:
    name: str


@dataclass(frozen=True)
class ExampleSettings:
    bank_size: Size
    bank: Literal["passages", "subject"]
    max_overlap: Share
    selection: Literal["shared", "closest"]
    styles: str


@dataclass(frozen=True)
class TurnSettings:
    last: Count
    phrases: Count


@dataclass(frozen=True)
class VocabularySettings:
    size: Size
    vector_width: Size
