"""Starting one system from another: a 2018 one from seq2seq (supplement 2.1), or a realiser."""

import torch

from rejoinder.errors import UserError
from rejoinder.models.folder import Model
from rejoinder.models.planner.pretrained_planner import PretrainedPlanner
from rejoinder.models.seq2seq.seq2seq import Seq2seq

_SIZES = ("embedding", "encoder", "decoder", "attention", "layers")
_BY_WORD = ("words.weight", "project.weight", "project.bias")


def take_plan(model: Model, source: Model) -> None:
    """A pretrained realiser writes the plans of a trained planner."""
    ours, theirs = model.network, source.network
    if not isinstance(ours, PretrainedPlanner):
        raise UserError("Of the planners, only a pretrained realiser can start from another.")
    if ours.settings != theirs.settings:
        raise UserError("The [model] settings differ from the trained planner's. Give the same.")
    ours.take_planner(theirs.state_dict())


@torch.no_grad()
def initialise(model: Model, source: Model) -> int:
    """Take the embedding, the encoder and, for every decoder, the source's. Returns shared words.

    Rows of the vocabulary are matched by word. Any other word, and the attention over
    keyphrases, keeps its fresh weights.
    """
    ours, theirs = model.network, source.network
    if not isinstance(ours, Seq2seq) or not isinstance(theirs, Seq2seq):
        raise UserError("Only the 2018 systems can start from one another.")
    for size in _SIZES:
        if (here := getattr(ours.settings, size)) != (there := getattr(theirs.settings, size)):
            raise UserError(
                f"seq2seq.{size} is {here}, but {there} in the pre-trained model. "
                "Give both the same sizes, and the same --vectors."
            )
    known = {word: row for row, word in enumerate(source.encoding.vocabulary.tokens)}
    tokens = model.encoding.vocabulary.tokens
    rows = [row for row, word in enumerate(tokens) if word in known]
    their_rows = [known[tokens[row]] for row in rows]
    decoders = {name for name, module in ours.named_children() if module in ours.decoders}
    trained = theirs.state_dict()
    for name, weights in ours.state_dict().items():
        module, _, rest = name.partition(".")
        their_name = f"decoder.{rest}" if module in decoders else name
        if name.endswith(_BY_WORD):
            weights[rows] = trained[their_name][their_rows].to(weights.device)
        elif their_name in trained:
            weights.copy_(trained[their_name])
    return len(rows)
