"""Checks on the score `opposition`.

For the debates that the systems answered, it prints the judge's mean for people's own replies,
and for each system: against the claim of another debate, and with the post's opening in place
of its found claim, which owes nothing to the claim finder.
"""

from statistics import fmean

from rejoinder.context import continuing
from rejoinder.corpus.claims import claim_of
from rejoinder.corpus.examples import debate_of
from rejoinder.devices.world import pick_device
from rejoinder.evaluate.corpus import sample_texts
from rejoinder.models.pretrained.scorers import Entailment
from rejoinder.store.tables import read_rows

DEBATES = 150
OPENING_WORDS = 60


def main(location: str, *systems: str) -> None:
    context = continuing(location, None, None, None)
    root, settings = context.root, context.settings
    judge = Entailment("judges.opposition", settings.judges.opposition, pick_device("auto"))

    def show(name: str, premises: list[str], hypotheses: list[str]) -> None:
        pairs = list(zip(premises, hypotheses, strict=True))
        print(
            f"{name:<40}{100 * fmean(judge.probabilities('contradiction', pairs)):6.1f}", flush=True
        )

    judged = root.require(f"judgements/{systems[0]}", "evaluate --set judges.enabled=true")
    ids = [row["sample_id"] for row in read_rows(judged.data)][:DEBATES]
    samples = list(sample_texts(root, root.source(judged, "examples"), ids))
    claims = [claim_of(debate_of(sample).opinion) for sample in samples]
    openings = [" ".join(debate_of(sample).opinion.split()[:OPENING_WORDS]) for sample in samples]
    show("people", [sample["target"] for sample in samples], claims)
    for system in systems:
        outputs = read_rows(root.require(f"outputs/{system}", f"generate {system}").data)
        texts = {row["sample_id"]: row["text"] for row in outputs}
        replies = [texts[sample["sample_id"]] for sample in samples]
        show(f"{system}, another debate's claim", replies, claims[1:] + claims[:1])
        show(f"{system}, the post's opening", replies, openings)
