"""The system `writer`."""

from collections.abc import Iterator, Sequence
from functools import partial

from rejoinder.config.files import CONF, read_toml
from rejoinder.config.settings import Settings
from rejoinder.corpus.points import Points, points_of
from rejoinder.errors import UserError
from rejoinder.models.language.opening import is_at_hand
from rejoinder.models.pretrained.hub import folder_digests
from rejoinder.records import Debate, Reply
from rejoinder.store.paths import content_id
from rejoinder.systems.edits import Edits
from rejoinder.systems.evidence.choice import allowed
from rejoinder.systems.system import DeclinedError, Request, Resources, System
from rejoinder.systems.writing.argument import Argument
from rejoinder.systems.writing.chat import PROMPTS, Chat, going_on, opening, prompt, prompts
from rejoinder.systems.writing.check import Check
from rejoinder.systems.writing.citing import placed
from rejoinder.systems.writing.facts import run_on
from rejoinder.systems.writing.models import open_models
from rejoinder.systems.writing.outline import Step, follow
from rejoinder.systems.writing.position import concedes, negated
from rejoinder.systems.writing.premises import Premise, premises
from rejoinder.systems.writing.sourcing import asks_for_source, sources_of
from rejoinder.text.prose import prose_sentences
from rejoinder.text.sentences import split_sentences
from rejoinder.text.tokens import tokenized

MAX_PINS = 6
PLAIN_DISSENT = "I disagree."
CHECKED = "A language model wrote this, and other models checked it. Reasoning has no source."
NO_EVIDENCE = "It has no evidence that passed the checks, so the reply is reasoning alone."
NO_ARGUMENT = "The language model wrote nothing that passed the check. Try `--system rebuttal`."


class Writer(System):
    """An argument that a language model writes to a plan, checked sentence by sentence."""

    sections = ("writer", "rebuttal", "stance")
    pretrained_models = ("writer.citer", "writer.support", "rebuttal.reranker", "stance.model")
    obeys_styles = True
    obeys_plans = True
    rank = 5

    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        self._model, self._citer, self._stance, self._support = open_models(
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
        local = [] if settings.writer.server else [settings.writer.model]
        own = [content_id(PROMPTS), *folder_digests(*local)]
        return [*super().fingerprint_files(settings), own]

    def reply(self, request: Request) -> Reply:
        *_, whole = self.drafts(request)
        return whole

    def drafts(self, request: Request) -> Iterator[Reply]:
        debate, edits = request.debate, request.edits
        if len(edits.pinned) > MAX_PINS:
            raise UserError(f"{self.name} takes at most {MAX_PINS} pins, since each is a sentence.")
        if asks_for_source(debate) and not (edits.plan or edits.pinned or edits.styles):
            said = _turns(debate, "other")[-1]
            yield sources_of(self.name, said, edits, self.retriever, self._support)
            return
        points, chat = points_of(debate), Chat(self._model, debate, edits.banned)
        known = "\n".join([debate.opinion, *_turns(debate, "author"), *edits.pinned, *edits.plan])
        check = Check(self._stance, self._support, points, edits, known)
        earlier = [s for turn in _turns(debate, "other") for s in split_sentences(turn)]
        argument, shown = Argument(chat, check, earlier), 0
        for _ in self._write(argument, request, points):
            if len(argument.sentences) > shown:
                shown = len(argument.sentences)
                yield argument.reply(self.name)
        if argument.text in (PLAIN_DISSENT, negated(points.claim)) and not edits.plan:
            raise DeclinedError(NO_ARGUMENT, "failed_check")
        yield argument.reply(self.name, *_notes(argument, request))

    def _write(self, argument: Argument, request: Request, points: Points) -> Iterator[None]:
        """Yields whenever the argument may have grown."""
        edits, plan, chat = request.edits, argument.plan, argument.chat
        plan.append(_opening(argument, request, points))
        is_early = edits.styles.get(1, "claim") == "claim"
        if is_early:  # it can be read while the rest is planned
            argument.add(plan[0], "claim")
            yield
        is_later, count = bool(going_on(request.debate)), self.settings.writer.points
        if lines := edits.plan[1:]:
            chat.record(prompt("further"), " ".join(lines))
        drafted = lines or chat.points(points, count, is_later)
        plan += filter(None, (argument.passed(line, bool(lines)) for line in drafted))
        # It is written now, while the model still has the chat in its memory.
        closing = "" if is_later else argument.position(prompt("closing"), tries=1)
        if closing.lower().endswith(plan[0].lower()) or concedes(closing):
            closing = ""
        backed, steps = self._premises(argument, request, points), []
        worded = _worded(plan, edits, argument.check.debate)
        for line, sentences in zip(plan, worded, strict=True):
            steps += [Step("claim", partial(argument.add, text, "claim")) for text in sentences]
            if line in backed:
                steps.append(Step("premise", partial(argument.cite, backed[line])))
        steps += [Step("claim", partial(_pin, argument, phrase)) for phrase in edits.pinned]
        steps.append(Step("claim", partial(argument.add, closing, "claim")))
        yield from follow(argument, steps[is_early:], edits.styles)

    def _premises(self, argument: Argument, request: Request, points: Points) -> dict[str, Premise]:
        """The evidence for each line of the plan that has any."""
        plan = argument.plan
        most = min(self.settings.writer.sources, 1 if points.latest else len(plan))
        if not most or plan[0] == PLAIN_DISSENT:
            return {}
        pins = request.edits.pinned
        fits = self._citer.fitted(self.retriever, points, plan, pins, allowed(request))
        return placed(plan, premises(argument.chat, argument.check, fits, most), fits)


def _opening(argument: Argument, request: Request, points: Points) -> str:
    """The model takes its side first, even in mid-debate, or it drifts to the opponent's."""
    asking, chat, plan = opening(points.claim), argument.chat, request.edits.plan
    if plan and (given := argument.passed(plan[0], is_users=True)):
        chat.record(asking, given)
        argument.take_side(given)
        return given
    # Where a rule gives the opposite it is surer: a small model often mistakes a "should not".
    if (counter := negated(points.claim)) and request.edits.allows(tokenized(counter)):
        chat.record(asking, counter)
    elif not (counter := argument.position(asking, tries=2)):
        chat.record(asking, prompt("dissent", claim=points.claim))
    argument.take_side(counter)
    if latest := going_on(request.debate):  # to say the counter-claim again is the last resort
        counter = (
            argument.written(latest) or argument.written(prompt("another"), tries=1) or counter
        )
    return counter or PLAIN_DISSENT


def _worded(plan: Sequence[str], edits: Edits, known: str) -> list[list[str]]:
    """Each line's sentences. The points are counted off, unless the user has set their order."""
    counter, *points = plan
    ordinals = prompts()["ordinals"][: len(points)]
    is_free = not (edits.plan or edits.styles) and edits.allows(tokenized(" ".join(ordinals)))
    if is_free and len(points) > 1:
        points = [
            f"{word} {run_on(point, known)}" for word, point in zip(ordinals, points, strict=True)
        ]
    return [[counter], *map(prose_sentences, points)]


def _pin(argument: Argument, phrase: str) -> None:
    if not argument.holds(phrase):
        argument.reason(prompt("pin", phrase=phrase), "claim", holding=phrase)


def _notes(argument: Argument, request: Request) -> Iterator[str]:
    sentences, edits = dict(enumerate(argument.sentences, start=1)), request.edits
    yield CHECKED
    if not any(sentence.passage_ids for sentence in argument.sentences):
        yield NO_EVIDENCE
    unmet = [f"the pin '{pin}'" for pin in edits.pinned if not argument.holds(pin)]
    unmet += [
        f"the style of sentence {number}"
        for number, style in edits.styles.items()
        if number not in sentences or sentences[number].style != style
    ]
    unmet += [
        f"line {number} of the plan as it was typed"
        for number, line in enumerate(edits.plan, start=1)
        if line not in argument.plan
    ]
    if unmet:
        yield f"No sentence passed the check for {' or '.join(unmet)}."


def _turns(debate: Debate, speaker: str) -> list[str]:
    return [turn.text for turn in debate.history if turn.speaker == speaker]
