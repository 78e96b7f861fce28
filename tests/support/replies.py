"""Opinions, and a root that holds a few documents and nothing else. All are model-written."""

import json
from dataclasses import replace

from rejoinder.config.inputs import DEMO
from rejoinder.config.systems import load_system
from rejoinder.context import continuing
from rejoinder.corpus.opinions import clean_debate
from rejoinder.evaluate.replies import read_replies
from rejoinder.reply import DeclinedError, Replier, Reply, Request, Turn
from rejoinder.reply.replier import DEMO_NOTE
from rejoinder.retrieve.retriever import open_retriever
from rejoinder.store.root import Root
from rejoinder.systems.registry import is_served, system_class
from rejoinder.systems.system import Resources
from support.commands import rejoinder, show
from support.debates import write_lines
from support.studies import MARKUP

OPINION = "The minimum wage should be doubled"
SMALL_JUDGES = [
    "judges.enabled=true",
    "judges.opposition=cross-encoder/nli-deberta-v3-xsmall",
    "judges.support=cross-encoder/nli-deberta-v3-xsmall",
    "judges.similarity=sentence-transformers/all-MiniLM-L6-v2",
]
SCRIPT_URL = "javascript:document.title='run'"
DOCUMENTS = {
    "https://news.example.org/bees": (
        "Urban beehives crowd out wild pollinators in the smaller parks. A count in the city found "
        "fewer bumblebees near rooftop hives. Keepers said that honey sales pay for flower beds. "
        "The council will study the figures in the spring."
    ),
    "https://news.example.org/trams": (
        "Free trams drew walkers and cyclists, and very few drivers. The transit office lost a "
        "third of its income. Repairs to the old depot were put off for two years."
    ),
    "https://news.example.org/lanes": (
        "Bike lanes make the streets safer for everyone, the mayor told a crowd on Monday. "
        "Bike lanes did not make the streets any safer, a study of crashes has found. "
        "The streets with bike lanes were painted green over the summer."
    ),
    SCRIPT_URL: (
        f"Lighthouses guide fishing boats past the reef. {MARKUP} \x1b[2J Few remain, Zo\xeb says."
    ),
}

AGAINST_LANES = [
    "Bike lanes did not make the streets any safer, a study of 4,000 crashes has found.",
    "Shops along the new bike lanes lost a fifth of their sales, and three had to close.",
]
FOR_LANES = [
    "Protected bike lanes cut serious injuries by 40 percent, the health office in Tarn reported.",
    "Bike lanes are cheap to build, and they repay their cost many times over in better health.",
]
LANES = {
    "https://news.example.org/doubts": " ".join(AGAINST_LANES),
    "https://news.example.org/praise": " ".join(FOR_LANES),
    "https://news.example.org/council": (
        "The streets with bike lanes were painted green over the summer. "
        "The council will discuss the bike lanes at its meeting on Tuesday."
    ),
}


def typed_debates(root):
    """Each test sample's opinion and history as the demo's writers typed them, by its id."""

    def raw(name):
        lines = (DEMO / "debates" / name).read_text().splitlines()
        return {row["id"]: row for row in map(json.loads, lines)}

    posts, comments, found = raw("submissions.jsonl"), raw("comments.jsonl"), {}
    for sample in (row for row in show("samples", root) if row["split"] == "test"):
        post, above, history = posts[sample["thread_id"]], comments[sample["comment_id"]], []
        while above := comments.get(above["parent_id"][3:]):
            speaker = "author" if above["author"] == post["author"] else "other"
            history.insert(0, Turn(speaker, above["body"]))
        found[sample["sample_id"]] = f"{post['title']}\n\n{post['selftext']}", history
    assert any(history for _, history in found.values())
    return found


def documents_root(folder):
    rows = [{"url": url, "text": text} for url, text in DOCUMENTS.items()]
    news = write_lines(folder / "news.jsonl", rows)
    short = "--set=passages.min_article_words=5"
    done = rejoinder("prepare", "index", "--news", news, "--root", folder / "root", short)
    assert done.status == 0, done.err
    return folder / "root"


def assert_served_as_scored(path, reference, overrides=()):
    """The whole reply, to every test debate as it was typed, some of which have a history.

    A system that is only for comparisons is asked directly, as `Replier` would ask it.
    """
    root, config = Root(path), load_system(reference)
    replier = Replier(path, systems=[reference], overrides=overrides)
    scored = read_replies(root, root.current(f"outputs/{config.name}"))
    settings = continuing(str(path), None, None, None).settings
    if not is_served(config):
        retriever = open_retriever(root, root.current("index"), settings)
        model = root.current(f"models/{config.model}")
        system = system_class(config)(Resources(config, root, settings, lambda: retriever, model))

    def served(opinion, history):
        if is_served(config):
            reply = replier.reply(opinion, history, system=config.name)
            return replace(reply, notes=tuple(note for note in reply.notes if note != DEMO_NOTE))
        kept = [] if config.history == "removed" else history
        return system.reply(Request(clean_debate(opinion, kept, settings.samples.max_turns)))

    for name, debate in typed_debates(path).items():
        try:
            reply = served(*debate)
        except DeclinedError as declined:
            reply = Reply(config.name, "", notes=(str(declined),))
        assert reply == scored[name], (reference, name)
