"""The half of a planner that reads the input and makes a plan. A subclass writes the words."""

from rejoinder.config.settings import ModelSettings, SearchSettings
from rejoinder.models.batch import Batch
from rejoinder.models.encoder import BiLSTM, Memory, State
from rejoinder.models.network import Network, Outline
from rejoinder.models.planner.content import ContentPlanner, Plan
from rejoinder.text.tokens import PAD


class PlanningNetwork(Network):
    """A subclass also sets `speakers`, once it has made its own layers."""

    section = "model"
    settings: ModelSettings

    def __init__(self, settings: ModelSettings, words: int) -> None:
        super().__init__(settings, words)
        self.encoder = BiLSTM(
            settings.embedding, settings.encoder, settings.layers, settings.dropout
        )
        self.reader = BiLSTM(settings.embedding, settings.reader)
        self.content = ContentPlanner(settings)

    def encode(self, batch: Batch) -> tuple[Memory, State]:
        """Equations 5.1 to 5.5. The state starts both decoders."""
        source_mask, bank_mask = batch.source != PAD, batch.bank[..., 0] != PAD
        states, last = self.encoder(self.embed_input(batch), source_mask)
        phrases, _ = self.reader(self.embed(batch.bank).sum(2), bank_mask)
        return Memory(batch.source, states.contiguous(), source_mask, phrases, bank_mask), last

    def plan(
        self, batch: Batch, memory: Memory, start: State, settings: SearchSettings, oracle: bool
    ) -> Plan:
        """An oracle takes the target's plan."""
        if oracle:
            return self.content.follow(memory, start, batch)
        return self.content.plan(memory, start, settings)


def plan_outlines(plan: Plan) -> list[Outline]:
    return [
        Outline(
            styles=plan.styles[row, :count].tolist(),
            selected=[s.nonzero().flatten().tolist() for s in plan.selections[row, :count]],
        )
        for row, count in enumerate(plan.sentences.tolist())
    ]
