"""Makes a release's fixture: a tiny root that its code wrote, with the answers that it gave.

Usage, in a checkout of the release:
    PYTHONPATH=tests .venv/bin/python scripts/pack_release.py tests/releases/VERSION.tar.xz

The data is the demo's, and the ratings are made up. A second argument names a demo root of the same
release, whose Spark stages are then copied instead of run.
"""

import csv
import json
import random
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import rejoinder
from rejoinder.config.files import locate
from rejoinder.store.schemas import STAGES
from support.commands import REJOINDER
from support.releases import INTERRUPTED, QUESTIONS, TINY, output_of

NEUTRAL = "/srv/rejoinder"


def fill(root: Path) -> None:
    output_of("prepare", *TINY, "--root", root)
    output_of("relevance", "--root", root)
    output_of("run", *TINY, "--root", root)
    rate(root, root.parent / "sheet.csv")
    command = [*REJOINDER, "train", INTERRUPTED, "--root", str(root)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as training:
        next(line for line in training.stderr if "validation" in line)
        training.terminate()
        training.communicate()
    if training.returncode != 143:
        sys.exit("The training ended before it could be interrupted. Run this again.")


def rate(root: Path, sheet: Path) -> None:
    """Two raters who mostly agree, so that the report keeps their threads."""
    output_of("rate", "export", sheet, "--rater=one", "--rater=two", "--threads=3", "--root", root)
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    first_score, noise = header.index("reply") + 1, random.Random(0)
    for row in rows:
        quality = random.Random(row[header.index("candidate")]).randint(1, 4)
        row[first_score:] = [quality + (noise.random() < 0.2) for _ in row[first_score:]]
    with sheet.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    output_of("rate", "import", sheet, "--root", root)


def make_neutral(folder: Path, paths: list[str]) -> None:
    """MLflow's database and artifacts name folders of the machine that they were written on."""

    def neutral(text: str) -> str:
        for path in paths:
            text = text.replace(path, NEUTRAL)
        return text

    database = folder / "root/mlflow.db"
    with closing(sqlite3.connect(database)) as connection:
        statements = neutral("\n".join(connection.iterdump()))
    database.unlink()
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(statements)
    for file in filter(Path.is_file, folder.rglob("*")):
        if file.suffix in (".json", ".jsonl", ".html", ".txt"):
            file.write_text(neutral(file.read_text()))
        if any(path.encode() in file.read_bytes() for path in paths):
            sys.exit(f"{file} still names a folder of this machine.")


def without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def pack(archive: Path, prepared: Path | None = None) -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "release")
        root = folder / "root"
        for stage in STAGES if prepared else ():
            shutil.copytree(prepared / stage, root / stage)
        fill(root)
        answers = {
            ask.__name__: ask(shutil.copytree(root, Path(scratch, ask.__name__)))
            for ask in QUESTIONS
        }
        (folder / "answers.json").write_text(json.dumps(answers))
        (folder / "settings.toml").write_text(locate("preset", "default").read_text())
        project = Path(rejoinder.__file__).parents[2]
        make_neutral(folder, [str(folder), scratch, sys.prefix, str(project), str(Path.cwd())])
        with tarfile.open(archive, "w:xz", preset=9) as packed:
            for name in ("root", "answers.json", "settings.toml"):
                packed.add(folder / name, name, filter=without_owner)


if __name__ == "__main__":
    pack(*map(Path, sys.argv[1:]))
