"""Drawing a study from the test split and the systems' replies."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from rejoinder.evaluate.corpus import sample_texts
from rejoinder.evaluate.replies import readable_sentences
from rejoinder.evaluate.study.design import HUMAN, Candidate, Study, Thread, Turn
from rejoinder.store.ids import fingerprint
from rejoinder.store.root import Result, Root
from rejoinder.store.rows import SampleText
from rejoinder.store.schemas import AUTHOR
from rejoinder.store.splits import split_folder
from rejoinder.store.tables import read_rows, rows_with
from rejoinder.text.tokens import tokenized


def draw_study(
    root: Root, examples: Result, outputs: Mapping[str, Result], threads: int, seed: int
) -> Study:
    """`outputs` are by system, and all made from `examples`."""
    ids = _drawn_samples(examples, outputs.values(), threads, seed)
    samples = {sample["sample_id"]: sample for sample in sample_texts(root, examples, ids)}
    replies = {name: {HUMAN: sample["target"]} for name, sample in samples.items()}
    for system, result in outputs.items():
        for reply in rows_with(result.data, "sample_id", ids, ["sample_id", "text"]):
            replies[reply["sample_id"]][system] = reply["text"]
    return Study(
        data_fingerprint=examples.fingerprint,
        oracle=examples.settings["retrieve.oracle"],
        seed=seed,
        wanted_threads=threads,
        outputs={system: result.fingerprint for system, result in outputs.items()},
        threads=[blind_thread(samples[name], replies[name]) for name in ids],
    )


def blind_thread(sample: SampleText, replies: Mapping[str, str]) -> Thread:
    """Every reply is spelt as a model's is, or capitals and curly quotes would mark the human's."""
    writers = defaultdict(list)
    for system, text in replies.items():
        writers[" ".join(readable_sentences(tokenized(text)))].append(system)
    candidates = [
        # The letter stops a spreadsheet from reading an id as a number.
        Candidate(f"c{fingerprint(sample['sample_id'], text)}", text, systems)
        for text, systems in writers.items()
    ]
    history = [
        Turn("The post's author" if turn["speaker"] == AUTHOR else "Someone else", turn["text"])
        for turn in sample["history"]
    ]
    return Thread(sample["sample_id"], sample["title"], sample["post"], history, candidates)


def _drawn_samples(
    examples: Result, outputs: Iterable[Result], threads: int, seed: int
) -> list[str]:
    """One sample from each of so many threads. A long thread is no likelier than a short one."""
    answered = [{row["sample_id"] for row in read_rows(own.data, ["sample_id"])} for own in outputs]
    by_thread = defaultdict(list)
    for row in read_rows(split_folder(examples, "test"), ["sample_id", "thread_id"]):
        if all(row["sample_id"] in ids for ids in answered):  # test.debates leaves some out
            by_thread[row["thread_id"]].append(row["sample_id"])

    def lot(name: str) -> str:
        return fingerprint(seed, name)

    return [min(by_thread[thread], key=lot) for thread in sorted(by_thread, key=lot)[:threads]]
