"""A trained planner's plan, realised by a pretrained sequence-to-sequence model.

Only that model is trained. It reads the post, history, evidence and plan as one prompt.
"""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn import functional as F

from rejoinder.config.settings import (
    ModelSettings,
    RealiserSettings,
    SearchSettings,
    Settings,
    TrainSettings,
)
from rejoinder.config.systems import Context, Speakers
from rejoinder.models.batch import Batch
from rejoinder.models.decoding.beam import States, Writer
from rejoinder.models.encoding import Encoding
from rejoinder.models.network import WEIGHTS, Losses, Outline, speaker_embedding
from rejoinder.models.planner.planning_network import PlanningNetwork, plan_outlines
from rejoinder.models.planner.prompts import SHIFT, PromptEncoding
from rejoinder.models.pretrained.loading import load_pretrained
from rejoinder.models.vocabulary import Vocabulary
from rejoinder.models.weights import load_weights, save_weights
from rejoinder.models.word_loss import logit_rows
from rejoinder.store.paths import AnyPath, copy_folder
from rejoinder.text.tokens import BOS, EOS, PAD

FOLDER = "realiser"  # inside the model's, in Hugging Face's own format


class PretrainedPlanner(PlanningNetwork):
    optimised_by = "realiser"
    trigram_tokens = 5  # one word, such as "atheists", can be three of its tokens

    def __init__(
        self, settings: ModelSettings, words: int, with_speakers: bool, realiser: dict[str, Any]
    ) -> None:
        super().__init__(settings, words)
        self.speakers = speaker_embedding(settings.embedding) if with_speakers else None
        self.requires_grad_(False)
        self.chosen = RealiserSettings(**realiser)
        self.writer, self.tokenizer = load_pretrained(
            "realiser.model", self.chosen.model, "ForSeq2SeqLM", torch.float32
        )
        if "t5" in self.writer.config.model_type:
            # This family was trained in bf16, and its activations pass fp16's largest number.
            self.refused_precisions = ("fp16",)
        # With layer drop a step could skip a layer, whose gradient DDP and DeepSpeed wait for.
        for module in self.writer.modules():
            if hasattr(module, "layerdrop"):
                module.layerdrop = 0.0

    @classmethod
    def options(cls, settings: Settings) -> dict[str, Any]:
        return {"realiser": asdict(settings.realiser)}

    def forward(self, batch: Batch) -> Losses:
        prompt, reply = batch.extras["prompt"], batch.extras["reply"]
        logits = self.writer(
            input_ids=self.own_ids(prompt),
            attention_mask=prompt != PAD,
            decoder_input_ids=self.own_ids(F.pad(reply[:, :-1], (1, 0), value=BOS)),
            use_cache=False,
        ).logits
        real = reply != PAD
        each = F.cross_entropy(logits[real].float(), self.own_ids(reply)[real], reduction="none")
        return Losses(each.sum(), each.new_zeros(real.shape).index_put((real,), each).sum(1))

    def outline(
        self, batch: Batch, settings: SearchSettings, oracle: bool
    ) -> tuple[list[Outline], Writer]:
        """The writer follows the batch's prompts, and so is right only for the batch's own plan."""
        plan = self.plan(batch, *self.encode(batch), settings, oracle)
        return plan_outlines(plan), Prompted(self, batch.extras["prompt"], batch.sentences)

    def own_ids(self, ids: Tensor) -> Tensor:
        """The pretrained model's. Padding is masked, so any id will do for it."""
        ended = (ids - SHIFT).masked_fill(ids < SHIFT, self.tokenizer.eos_token_id)
        return ended.masked_fill(ids == BOS, self.writer.config.decoder_start_token_id)

    def encoding(self, vocabulary: Vocabulary, context: Context, speakers: Speakers) -> Encoding:
        return PromptEncoding(
            vocabulary, self.settings, context, speakers, tokenizer=self.tokenizer, room=self.chosen
        )

    def loss_weights(self, train: TrainSettings) -> dict[str, float]:
        return {"word": 1.0}

    def optimiser(self, trained: Iterable[Tensor], train: TrainSettings) -> torch.optim.Optimizer:
        return torch.optim.Adam(trained, lr=self.chosen.learning_rate, fused=True)

    def start_at(self, unigram: Tensor) -> None:
        """A pretrained model already knows how frequent words are."""

    def planner_weights(self) -> dict[str, Tensor]:
        return {name: w for name, w in self.state_dict().items() if not name.startswith("writer.")}

    def take_planner(self, weights: dict[str, Tensor]) -> None:
        self.load_state_dict({name: weights[name] for name in self.planner_weights()}, strict=False)

    def save(self, folder: AnyPath) -> None:
        save_weights(folder / WEIGHTS, self.planner_weights())
        with TemporaryDirectory() as local:
            self.writer.save_pretrained(local)
            self.tokenizer.save_pretrained(local)
            copy_folder(Path(local), folder / FOLDER)

    @classmethod
    def load(cls, folder: AnyPath, *arguments: Any, **options: Any) -> Self:
        with TemporaryDirectory() as local:
            if not isinstance(saved := folder / FOLDER, Path):
                copy_folder(saved, saved := Path(local))
            options["realiser"] = options["realiser"] | {"model": str(saved)}
            network = cls(*arguments, **options)
        network.take_planner(load_weights(folder / WEIGHTS))
        return network


@dataclass
class Prompted:
    """The pretrained decoder, as a writer. A hypothesis's state is its row in the model's cache."""

    network: PretrainedPlanner
    prompt: Tensor  # [B, L]
    sentences: Tensor
    may_end_after: None = None
    encoded: Tensor | None = None  # [rows, L, width]
    cache: Any = None

    @property
    def start(self) -> States:
        return (torch.arange(len(self.prompt), dtype=torch.float32, device=self.prompt.device),)

    def step(self, previous: Tensor, sentence: Tensor, state: States) -> tuple[Tensor, States]:
        network, rows = self.network, state[0].flatten().long()
        self._follow(rows)
        found = network.writer(
            encoder_outputs=(self.encoded,),
            attention_mask=(self.prompt != PAD).repeat_interleave(previous.size(1), 0),
            decoder_input_ids=network.own_ids(previous).view(-1, 1),
            cache=self.cache,
            use_cache=True,
        )
        self.cache = found.cache
        places = torch.arange(len(rows), dtype=torch.float32, device=rows.device)
        shifted = self._shifted(found.logits[:, 0].softmax(1))
        return shifted.unflatten(0, previous.shape), (places.view(previous.shape),)

    def select(self, rows: Tensor) -> "Prompted":
        return replace(self, prompt=self.prompt[rows], sentences=self.sentences[rows])

    def _follow(self, rows: Tensor) -> None:
        """An example's hypotheses share its prompt, whose states move only as examples end."""
        if self.encoded is None:
            encoder, ids = self.network.writer.get_encoder(), self.network.own_ids(self.prompt)
            self.encoded = encoder(input_ids=ids, attention_mask=self.prompt != PAD)[0][rows]
        elif len(rows) < len(self.encoded):
            self.encoded = self.encoded[rows]
            self.cache.reorder_cache(rows)
        else:
            self.cache.self_attention_cache.reorder_cache(rows)

    def _shifted(self, probabilities: Tensor) -> Tensor:
        tokenizer = self.network.tokenizer
        known = probabilities[:, : len(tokenizer)]
        shifted = logit_rows(known, len(known), SHIFT + known.size(1)).zero_()
        shifted[:, SHIFT : SHIFT + known.size(1)] = known
        shifted[:, [SHIFT + token for token in tokenizer.all_special_ids]] = 0
        shifted[:, EOS] = known[:, tokenizer.eos_token_id]
        return shifted


NETWORK = PretrainedPlanner
