"""A reply in the terminal: its text, its plan, its sources and its notes."""

from collections.abc import Iterable

from rejoinder.cli.terminal import citation, show
from rejoinder.records import Passage, Reply, Sentence
from rejoinder.text.cells import one_line


def print_reply(drafts: Iterable[Reply]) -> None:
    """An argument with a plan in words is printed sentence by sentence, as each is written."""
    shown = 0
    for made in drafts:
        if made.plan:
            for sentence in made.sentences[shown:]:
                if sentence.lead:
                    show(sentence.lead)
                show(_marked(sentence, made))
            shown = len(made.sentences)
    if not shown:
        show(made.text)
    print(f"\nPlan ({made.system})")
    for number, line in enumerate(made.plan):
        show(line, f"  {number}. " if number else "  ")
    for number, sentence in enumerate(() if made.plan else made.sentences, start=1):
        kind = sentence.style if sentence.style and sentence.kind == "reasoning" else sentence.kind
        show(_phrases(sentence, made), f"  {number}. {kind}: ")
    _print_sources(made)
    print()
    show(" ".join(made.notes))


def _sources(sentence: Sentence, made: Reply) -> dict[int, Passage]:
    numbered = enumerate(made.evidence, start=1)
    return {n: source for n, source in numbered if source.passage_id in sentence.passage_ids}


def _marks(sentence: Sentence, made: Reply) -> str:
    return "".join(f" [{number}]" for number in _sources(sentence, made))


def _marked(sentence: Sentence, made: Reply) -> str:
    lead = "> " if sentence.kind == "quote" else ""
    return lead + sentence.text + _marks(sentence, made)


def _phrases(sentence: Sentence, made: Reply) -> str:
    own = _sources(sentence, made)
    marks = {phrase: f" [{n}]" for n, source in own.items() for phrase in source.phrases}
    phrases = "; ".join(phrase + marks.get(phrase, "") for phrase in sentence.phrases)
    return phrases or "no phrases" + _marks(sentence, made)


def _print_sources(made: Reply) -> None:
    print("\nSources" if made.evidence else "\nNo source was used.")
    for number, passage in enumerate(made.evidence, start=1):
        print(f"  [{number}] {one_line(passage.url)}")
        if cited := citation(passage):
            show(cited, "      ")
        if passage.text != made.text:
            show(passage.text, "      ")
