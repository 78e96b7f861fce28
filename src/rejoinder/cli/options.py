"""The options that commands share. Nothing here may be slow to import."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

DEFAULT_ROOT = "rejoinder-out"

_PATHS = "A file, folder or glob, local or s3://; repeatable."

Debates = Annotated[
    list[str] | None,
    Option(
        metavar="PATH",
        help="Reddit dumps or API listings, Tan's jsonlist, ConvoKit, Hua and Wang's examples, "
        f"or a plain table. {_PATHS}",
    ),
]
News = Annotated[
    list[str] | None,
    Option(metavar="PATH", help=f"WARC, HTML, text, JSON lines, CSV or Parquet. {_PATHS}"),
]
Abstracts = Annotated[
    list[str] | None,
    Option(metavar="PATH", help="DBpedia's triples or a table, to keep one domain."),
]
Vectors = Annotated[
    list[str] | None,
    Option(metavar="PATH", help="GloVe or word2vec text, zipped or not; used frozen."),
]
RootFolder = Annotated[
    str, Option("--root", metavar="URI", help="A folder or s3://, for tables, models and reports.")
]
Preset = Annotated[
    str | None,
    Option(
        metavar="smoke|default|thesis",
        help="Without it: smoke for the demo data, default for your own, and for train, generate "
        "and evaluate the settings that the root was prepared with.",
    ),
]
Config = Annotated[
    Path | None, Option(metavar="FILE", help="A TOML file of settings, laid over the preset.")
]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="One setting, laid over both; repeatable."),
]
Devices = Annotated[
    int | None, Option(min=1, metavar="N", help="Processes to start, one for each GPU.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Host = Annotated[str, Option(metavar="ADDRESS", help="To listen on.")]
Port = Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes a free one.")]
DeployMode = Annotated[
    Literal["client", "cluster"], Option(case_sensitive=False, help="Where the driver runs.")
]
SparkOptions = Annotated[
    list[str] | None, Option(metavar="KEY=VALUE", help="An option for Spark; repeatable.")
]


def with_devices(assignments: list[str] | None, devices: int | None) -> list[str]:
    return [*(assignments or ()), *([f"engine.devices={devices}"] if devices else ())]
