"""A small study, with model-written texts."""

import csv

from rejoinder.evaluate.study.design import ASPECTS, Study
from rejoinder.evaluate.study.sampling import blind_thread

MARKUP = '<script>document.title = "run"</script> <b>bold</b>'
FORMULA = "=1+1"
SYSTEMS = ("human", "retrieval", "multi-speaker")


def small_study(threads=2):
    def thread(number):
        sample = {
            "sample_id": f"secret{number}/comment/0",
            "title": f"{FORMULA} is all that tax number {number} amounts to",
            "post": f'Taxes are too high; "everyone" says so, in every café.\n\n{MARKUP}',
            "history": [{"speaker": 2, "text": MARKUP}, {"speaker": 1, "text": "I stand by it."}],
        }
        texts = ["Roads cost money.", f"{FORMULA} is <i>not</i> a tax.", "I don't think so."]
        return blind_thread(sample, dict(zip(SYSTEMS, texts, strict=True)))

    outputs = {system: f"print{number}" for number, system in enumerate(SYSTEMS[1:])}
    return Study("data", False, 1, threads, outputs, [thread(n) for n in range(threads)])


def questions(thread):
    return [(candidate.id, aspect) for candidate in thread.candidates for aspect in ASPECTS]


def read_sheet(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save_sheet(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path
