"""The system `writer`."""

from collections.abc import Iterator, Sequence
from functools import partial

from rejoinder.config.files import CONF, read_toml
from rejoinder.config.settings import Settings
from rejoinder.corpus.points import Points, points_of
from rejoinder.models.language.opening import is_at_hand
from rejoinder.models.pretrained.hub import folder_digests
from rejoinder.models.stance import Pair
from rejoinder.records import Debate, Reply
from rejoinder.store.paths import content_id
from rejoinder.systems.evidence.choice import allowed, best_by_point
from rejoinder.systems.evidence.finder import Finding
from rejoinder.systems.system import DeclinedError, Request, Resources, System
from rejoinder.systems.writing.argument import Argument
from rejoinder.systems.writing.chat import PROMPTS, Chat, opening_request, prompt
from rejoinder.systems.writing.check import Check
from rejoinder.systems.writing.models import open_models
from rejoinder.systems.writing.outline import Point, Step, follow, point_steps
from rejoinder.systems.writing.sourcing import asks_for_source, sources_of
from rejoinder.text.sentences import split_sentences
from rejoinder.text.terms import holds_any_form
from rejoinder.text.tokens import tokenized

LEAST_POINTS = 2  # with less evidence than this, the model's own reasons fill in
LEAST_BACKING = 0.5  # the stance model's probability that a statement is for a user's point
CHECKED = "A language model wrote this, and other models checked it. Reasoning has no source."
NO_EVIDENCE = "No evidence was found for this side, so the reply is reasoning alone."
NO_ARGUMENT = "The language model wrote nothing that passed the check. Try `--system rebuttal`."


class Writer(System):
    """An argument that a language model writes to a plan, checked sentence by sentence."""

    sections = ("writer", "rebuttal", "stance")
    pretrained_models = ("writer.support", "rebuttal.reranker", "stance.model", "stance.screener")
    obeys_styles = True
    obeys_plans = True
    rank = 5

    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        self._model, self._finder, self._support = open_models(
            self.settings, resources.model_device
        )

    @classmethod
    def lacks(cls, settings: Settings) -> str:
        if is_at_hand(settings.writer, settings.run.device):
            return ""
        size = read_toml(CONF / "revisions.toml")["sizes"].get(settings.writer.model)
        return "For a written argument, fetch its model with `rejoinder download writer`" + (
            f" ({size})." if size else "."
        )

    @classmethod
    def fingerprint_files(cls, settings: Settings) -> list[Sequence[str]]:
        own = [content_id(PROMPTS), *folder_digests(settings.writer.model)]
        return [*super().fingerprint_files(settings), own]

    def reply(self, request: Request) -> Reply:
        *_, whole = self.drafts(request)
        return whole

    def drafts(self, request: Request) -> Iterator[Reply]:
        debate, edits = request.debate, request.edits
        if asks_for_source(debate):
            yield sources_of(self.name, debate.history[-2].text, self.retriever, self._support)
            return
        points, chat = points_of(debate), Chat(self._model, debate, edits.banned)
        known = "\n".join([debate.opinion, *_turns(debate, "author"), *edits.pinned])
        check = Check(self._finder.stance, self._support, points, edits, known)
        earlier = [s for turn in _turns(debate, "other") for s in split_sentences(turn)]
        argument, shown = Argument(chat, check, earlier), 0
        for _ in self._write(argument, chat, request, points):
            if shown < (shown := len(argument.sentences)):
                yield argument.reply(self.name)
        if not shown:
            raise DeclinedError(NO_ARGUMENT, "failed_check")
        yield argument.reply(self.name, *_notes(argument, request))

    def _write(
        self, argument: Argument, chat: Chat, request: Request, points: Points
    ) -> Iterator[None]:
        """Yields whenever the argument may have grown."""
        edits = request.edits
        steps = [Step("claim", partial(_open, argument, points, edits.plan))]
        if edits.styles.get(1, "claim") == "claim":  # it can be read while the search runs
            steps.pop().take()
            yield
        planned = self._planned(chat, request, points, argument.plan)
        steps += [step for point in planned for step in point_steps(argument, point)]
        steps += [Step("claim", partial(_pin, argument, phrase)) for phrase in edits.pinned]
        closing = prompt("closing", point=(*points.besides_claim, points.claim)[0])
        steps.append(Step("claim", partial(argument.reason, closing, "claim")))
        yield from follow(argument, steps, edits.styles)

    def _planned(
        self, chat: Chat, request: Request, points: Points, opening: Sequence[str]
    ) -> list[Point]:
        """The other side's reasons serve as queries, and stand in where evidence is lacking."""
        edits, most = request.edits, self.settings.writer.points
        aims = " ".join(points.besides_claim)
        asking = prompt("reasons", aims=aims and prompt("aims", points=aims))
        reasons = edits.plan[1:] or chat.lines(asking, most)
        hints = [*opening, *map(points.in_context, [*reasons, *edits.pinned])]
        found = self._finder.find(self.retriever, points, ["against"], allowed(request), hints)
        findings = found.sides["against"]
        if edits.plan[1:]:
            return self._backed(reasons, findings)
        pinned = [f for f in findings if _holds_any(f.candidate.text, edits.pinned)][:1]
        chosen = dict.fromkeys([*pinned, *best_by_point(points, findings, most)])
        planned = [Point("", finding.candidate, finding.point) for finding in chosen][:most]
        lacking = max(min(LEAST_POINTS, most) - len(planned), 0) if planned else most
        return [*map(Point, reasons[:lacking]), *planned]

    def _backed(self, reasons: Sequence[str], findings: list[Finding]) -> list[Point]:
        """Each of a user's points, with the statement that is most surely for it."""
        left, planned = [finding.candidate for finding in findings], []
        for reason in reasons:
            stances = self._finder.stance.judge([Pair(reason, one.text) for one in left])
            chances = [stance.supports for stance in stances]
            best = max(chances, default=0)
            evidence = left.pop(chances.index(best)) if best >= LEAST_BACKING else None
            planned.append(Point(reason, evidence))
        return planned


def _open(argument: Argument, points: Points, plan: Sequence[str]) -> None:
    opening = argument.state(plan[0]) if plan else argument.reason(opening_request(points), "claim")
    argument.plan.insert(0, opening or argument.state("I disagree with that."))


def _pin(argument: Argument, phrase: str) -> None:
    if not _holds_any(argument.text, [phrase]):
        argument.reason(prompt("pin", phrase=phrase), "claim", holding=phrase)


def _notes(argument: Argument, request: Request) -> Iterator[str]:
    sentences, edits = dict(enumerate(argument.sentences, start=1)), request.edits
    yield CHECKED
    if not any(sentence.passage_ids for sentence in argument.sentences):
        yield NO_EVIDENCE
    unmet = [f"the pin '{pin}'" for pin in edits.pinned if not _holds_any(argument.text, [pin])]
    unmet += [
        f"the style of sentence {number}"
        for number, style in edits.styles.items()
        if number not in sentences or sentences[number].style != style
    ]
    unmet += ["a point of the plan"] * (len(argument.plan) < len(edits.plan))
    if unmet:
        yield f"No sentence passed the check for {' or '.join(unmet)}."


def _turns(debate: Debate, speaker: str) -> list[str]:
    return [turn.text for turn in debate.history if turn.speaker == speaker]


def _holds_any(text: str, phrases: Sequence[str]) -> bool:
    return any(holds_any_form(tokenized(text), phrase) for phrase in phrases)
