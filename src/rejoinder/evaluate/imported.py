"""Stage `outputs/<name>`, from a file of replies that were made elsewhere."""

from collections.abc import Collection, Mapping
from pathlib import Path

from rejoinder.config.load import flatten
from rejoinder.config.settings import Settings
from rejoinder.config.systems import outside_name
from rejoinder.errors import UserError
from rejoinder.evaluate.files import listed_ids, texts_by_id
from rejoinder.evaluate.held_out import rows_to_answer
from rejoinder.evaluate.replies import Description, output_row, write_description
from rejoinder.progress import warn
from rejoinder.records import Reply
from rejoinder.store.documents import write_document
from rejoinder.store.ids import fingerprint
from rejoinder.store.paths import AnyPath
from rejoinder.store.root import Outcome, Recipe, Result, Root
from rejoinder.store.schemas import OUTPUTS
from rejoinder.store.splits import read_examples, split_folder
from rejoinder.store.tables import write_rows
from rejoinder.store.tally import Tally

VERSION = 1

_IDS = "ids.json"


def import_replies(
    root: Root, examples: Result, name: str, file: Path, settings: Settings, seed: int | None
) -> Result:
    """A sample without a reply gets an empty one, so that every system is scored on the same."""
    name, replies = outside_name(name), _replies(file)
    tested = {
        row["sample_id"] for row in read_examples(split_folder(examples, "test"), ["sample_id"])
    }
    wanted = [row["sample_id"] for row in rows_to_answer(examples, [], settings.test.debates, name)]
    if replies.keys().isdisjoint(wanted):
        raise UserError(
            f"{file} answers no test sample: it has {listed_ids(replies)}, and they have "
            f"{listed_ids(wanted)}. `rejoinder export test` gives the samples with their ids."
        )

    def work(folder: AnyPath) -> Outcome:
        write_description(folder, Description(f"Imported from {file.name}", [], rated=True))
        rows = (
            {"sample_id": sample_id, **output_row(Reply(name, replies.get(sample_id, "")))}
            for sample_id in wanted
        )
        missing = sorted(sample_id for sample_id in wanted if not replies.get(sample_id))
        unknown = sorted(replies.keys() - tested)
        tally = _tally(file, missing, unknown, folder)
        tally.dropped["outside_test_debates"] = len(replies.keys() & tested - {*wanted})
        details = {"missing_ids": missing, "unknown_ids": unknown}
        write_document(folder / _IDS, details)
        return Outcome(write_rows(folder / "data", rows, OUTPUTS), tally, {})

    chosen = flatten(settings, "test") if settings.test.debates else {}
    chosen |= {"system.name": name} | ({} if seed is None else {"import.seed": seed})
    recipe = Recipe(f"outputs/{name}", VERSION, chosen, [examples], [[fingerprint(replies)]])
    return root.build(recipe, work)


def _replies(file: Path) -> Mapping[str, str]:
    texts = texts_by_id(file)
    if repeated := [sample_id for sample_id, own in texts.items() if len(set(own)) > 1]:
        raise UserError(f"{file} has more than one reply for {listed_ids(repeated)}.")
    if copied := [sample_id for sample_id, own in texts.items() if len(own) > 1]:
        copies = sum(len(texts[sample_id]) - 1 for sample_id in copied)
        warn(
            f"Repeated word for word in {file.name}, and left out: {copies:,} of its replies, "
            f"with {listed_ids(copied)}."
        )
    return {sample_id: own[0] for sample_id, own in texts.items()}


def _tally(
    file: Path, missing: Collection[str], unknown: Collection[str], folder: AnyPath
) -> Tally:
    tally = Tally()
    tally.counted["declined_missing"], tally.dropped["unknown_id"] = len(missing), len(unknown)
    if missing:
        tally.warn(
            f"Missing from {file.name}, or empty there: {len(missing):,} of the test samples, "
            f"with {listed_ids(missing)}. They are scored as empty replies."
        )
    if unknown:
        tally.warn(
            f"Unknown in {file.name}, and left out: {len(unknown):,} of its replies, with "
            f"{listed_ids(unknown)}. No test sample has such an id."
        )
    if missing or unknown:
        tally.warn(f"The root's outputs/{folder.parent.name}/{folder.name}/{_IDS} lists them all.")
    return tally
