"""The type of every setting. conf/presets/default.toml has the values and their meanings."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal, NewType

from rejoinder.errors import UserError


@dataclass(frozen=True)
class Range:
    low: float
    high: float = math.inf


_LARGEST = 2**31 - 1  # Spark's integers

Count = Annotated[int, Range(0, _LARGEST)]
Size = Annotated[int, Range(1, _LARGEST)]
Share = Annotated[float, Range(0, 1)]
Weight = Annotated[float, Range(0)]
SystemName = NewType("SystemName", str)  # a system's name, or the path of a .py file
Precision = Literal["auto", "fp32", "bf16", "fp16"]
Negatives = Literal["easy", "hard"]
Url = NewType("Url", str)  # http or https, without credentials; or empty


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
    author_targets: Literal["keep", "drop"]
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
    validation_source: Literal["post", "target"]
    oracle: bool


@dataclass(frozen=True)
class RetrieverSettings:
    name: str


@dataclass(frozen=True)
class ExampleSettings:
    bank_size: Size
    max_overlap: Share
    styles: str


@dataclass(frozen=True)
class TurnSettings:
    last: Count
    phrases: Count


@dataclass(frozen=True)
class VocabularySettings:
    size: Size
    vector_width: Size


@dataclass(frozen=True)
class NetworkSettings:
    """What every network's section has."""

    embedding: Size
    encoder: Size
    layers: Size
    dropout: Share
    max_input_tokens: Size
    max_context_tokens: Count
    max_sentences: Size
    max_target_tokens: Annotated[int, Range(2)]

    def _check_room(self, section: str) -> None:
        if self.max_context_tokens >= self.max_input_tokens:
            raise UserError(
                f"{section}.max_context_tokens must be under {section}.max_input_tokens, "
                "to leave room for the post."
            )


@dataclass(frozen=True)
class ModelSettings(NetworkSettings):
    reader: Size
    output: Size
    bilinear_selection: bool

    def __post_init__(self) -> None:
        self._check_room("model")


@dataclass(frozen=True)
class Seq2seqSettings(NetworkSettings):
    decoder: Size
    attention: Size
    evidence_sentences: Count
    max_keyphrases: Size
    max_keyphrase_tokens: Size
    min_reply_tokens: Count
    keyphrase_weight: Share
    learning_rate: Weight

    def __post_init__(self) -> None:
        self._check_room("seq2seq")


@dataclass(frozen=True)
class PretrainingSettings:
    root: str


@dataclass(frozen=True)
class RealiserSettings:
    model: str
    post_tokens: Size
    history_tokens: Count
    evidence_tokens: Count
    plan_tokens: Size
    reply_tokens: Size
    learning_rate: Weight


@dataclass(frozen=True)
class StanceSettings:
    model: str
    quantised: bool


@dataclass(frozen=True)
class StanceTrainingSettings:
    base: str
    pairs: tuple[str, ...]
    max_pairs: Size
    written_pairs: Count
    validation_pairs: Size
    max_tokens: Annotated[int, Range(16, 256)]
    rank: Size
    frozen_layers: Count
    seed: Count
    batch_size: Size
    epochs: Size
    learning_rate: Weight
    validate_every: Size


@dataclass(frozen=True)
class RebuttalSettings:
    reranker: str
    entailment: str
    depth: Size
    passages: Size
    dissent: str
    statements: Size
    confidence: Annotated[float, Range(0.01, 1)]
    shortlist: Size
    relevance: float
    contradiction_weight: Weight
    sentences: Size


@dataclass(frozen=True)
class TrainSettings:
    seed: Count
    batch_size: Size
    epochs: Size
    max_steps: Count
    learning_rate: Weight
    initial_accumulator: Weight
    clip_norm: Weight
    average_steps: Count
    selection_weight: Weight
    style_weight: Weight
    validate_every: Size
    validation_examples: Count
    precision: Precision


@dataclass(frozen=True)
class EngineSettings:
    name: Literal["auto", "ddp", "deepspeed"]
    devices: Size
    zero_stage: Annotated[int, Range(0, 2)]
    accumulate: Size
    loader_workers: Annotated[int, Range(-1, 64)]
    checkpoint_minutes: Weight


@dataclass(frozen=True)
class SearchSettings:
    beam: Size
    selection: Literal["expected", "threshold"]
    select_above: Share
    max_sentence_tokens: Size
    block_trigrams: bool


@dataclass(frozen=True)
class HybridSettings:
    enabled: bool
    likeliest: Size
    sampled: Count
    rerank_every: Count
    seed: Count


@dataclass(frozen=True)
class RelevanceSettings:
    min_tokens: Size
    max_tokens: Size
    max_pairs: Size
    pool: Size
    per_pair: Size
    form: Literal["extended", "supplement"]
    embedding: Size
    projection: Size
    dropout: Share
    seed: Count
    batch_size: Size
    epochs: Size
    learning_rate: Weight


@dataclass(frozen=True)
class TestSettings:
    debates: Count


@dataclass(frozen=True)
class JudgeSettings:
    enabled: bool
    opposition: str
    support: str
    similarity: str


@dataclass(frozen=True)
class RunSettings:
    systems: tuple[SystemName, ...]
    device: Literal["auto", "cpu", "cuda"]
    log_every: Size
    decode_batch: Size
    baseline: SystemName
    shuffles: Size

    def __post_init__(self) -> None:
        if not self.systems:
            raise UserError("run.systems is empty.")


@dataclass(frozen=True)
class Settings:
    spark: SparkSettings
    services: ServiceSettings
    inputs: InputSettings
    threads: ThreadSettings
    domain: DomainSettings
    samples: SampleSettings
    passages: PassageSettings
    tagger: TaggerSettings
    phrases: PhraseSettings
    index: IndexSettings
    retrieve: RetrieveSettings
    retriever: RetrieverSettings
    examples: ExampleSettings
    turns: TurnSettings
    vocabulary: VocabularySettings
    model: ModelSettings
    seq2seq: Seq2seqSettings
    pretraining: PretrainingSettings
    realiser: RealiserSettings
    stance: StanceSettings
    stance_training: StanceTrainingSettings
    rebuttal: RebuttalSettings
    train: TrainSettings
    engine: EngineSettings
    validation: SearchSettings
    search: SearchSettings
    hybrid: HybridSettings
    relevance: RelevanceSettings
    test: TestSettings
    judges: JudgeSettings
    run: RunSettings
