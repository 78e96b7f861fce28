"""What `mlflow.pyfunc.load_model` makes of a logged model. Stored models name this module."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import pandas as pd

from rejoinder.errors import UserError
from rejoinder.reply.replier import Replier


class ReplyingModel:
    """The evidence comes from the index of `model_config["root"]`, by default the model's own."""

    def __init__(self, folder: str, config: Mapping[str, Any]) -> None:
        self._replier = Replier(config["root"], overrides=config["overrides"], systems=[folder])

    def predict(self, model_input: Any, params: object = None) -> list[dict[str, Any]]:
        """Takes opinions, or rows with an `opinion` and perhaps a `history`.

        Each reply is as `rejoinder reply --json` prints it.
        """
        if isinstance(model_input, pd.DataFrame):
            model_input = model_input.to_dict("records")
        rows = [model_input] if isinstance(model_input, str | Mapping) else model_input
        return [self._reply({"opinion": row} if isinstance(row, str) else row) for row in rows]

    def _reply(self, row: object) -> dict[str, Any]:
        if not (isinstance(row, Mapping) and isinstance(row.get("opinion"), str)):
            raise UserError("Each input must be a text, or a row with the text `opinion`.")
        history = row.get("history")
        if history is None or isinstance(history, float):  # pandas fills a gap with NaN
            history = ()
        (system,) = self._replier.own_systems
        return asdict(self._replier.reply(row["opinion"], history, system=system))


def _load_pyfunc(folder: str, model_config: Mapping[str, Any]) -> ReplyingModel:
    return ReplyingModel(folder, model_config)
