"""The settings as a whole, and the sections for models, replies and scores.

conf/presets/default.toml has the values and their meanings.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

from rejoinder.config.data_settings import (
    DomainSettings,
    ExampleSettings,
    IndexSettings,
    InputSettings,
    PassageSettings,
    PhraseSettings,
    RetrieverSettings,
    RetrieveSettings,
    SampleSettings,
    ServiceSettings,
    SparkSettings,
    TaggerSettings,
    ThreadSettings,
    TurnSettings,
    VocabularySettings,
)
from rejoinder.config.setting_types import (
    Count,
    Precision,
    Range,
    Share,
    Size,
    SystemName,
    Url,
    Weight,
)
from rejoinder.errors import UserError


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
    copy_plan: bool = False  # a model of the first release does not state it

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
    screener: str
    quantised: bool


@dataclass(frozen=True)
class StanceTrainingSettings:
    base: str
    start: str
    pairs: tuple[str, ...]
    max_pairs: Size
    written: Literal["topics", "citations"]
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
class WriterSettings:
    model: str
    quantised: bool
    server: Url
    key_variable: str
    timeout: Annotated[float, Range(0.1)]
    retries: Annotated[int, Range(0, 10)]
    citer: str
    support: str
    points: Annotated[int, Range(1, 5)]
    sources: Annotated[int, Range(0, 6)]


@dataclass(frozen=True)
class WriterTrainingSettings:
    base: str
    max_examples: Size
    validation_examples: Size
    max_tokens: Size
    rank: Size
    seed: Count
    batch_size: Size
    epochs: Size
    learning_rate: Weight
    validate_every: Size


@dataclass(frozen=True)
class TrainSettings:
    seed: Count
    batch_size: Size
    epochs: Size
    max_steps: Count
    optimiser: Literal["adagrad", "adam"]
    learning_rate: Weight
    initial_accumulator: Weight
    tune_vectors: bool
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
    selection: Literal["likeliest", "expected", "threshold"]
    select_above: Share
    max_sentence_tokens: Size
    block_trigrams: bool
    min_sentence_tokens: Count = 0
    block_words: bool = False
    block_quotations: bool = False


@dataclass(frozen=True)
class ReplySearchSettings(SearchSettings):
    restore_case: bool = False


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
    decode_batch: Count
    baseline: str  # An imported system is known only to its root, so the workflow checks this.
    shuffles: Size

    def __post_init__(self) -> None:
        if not self.systems:
            raise UserError("run.systems is empty.")

    def decode_batch_on(self, device_type: str) -> int:
        """More on a GPU, where each step has a fixed cost of launching its kernels."""
        return self.decode_batch or (128 if device_type == "cuda" else 32)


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
    writer: WriterSettings
    writer_training: WriterTrainingSettings
    train: TrainSettings
    engine: EngineSettings
    validation: SearchSettings
    search: ReplySearchSettings
    hybrid: HybridSettings
    relevance: RelevanceSettings
    test: TestSettings
    judges: JudgeSettings
    run: RunSettings
