"""Keeps the start of the quick commands short."""

import sys


class _NoPandas:
    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def skip_pandas() -> None:
    """pyarrow imports pandas once, to see whether a list is a Series, and that takes a second.

    This has it look now and find none. It looks again if it is ever asked for a DataFrame.
    """
    import pyarrow as pa

    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        pa.array([])
    finally:
        sys.meta_path.remove(finder)
