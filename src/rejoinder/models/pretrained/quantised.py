"""A classifier's 8-bit copy for ONNX Runtime."""

import logging
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rejoinder.models.pretrained.copies import (
    copy_path,
    make_once,
    session_threads,
    silence_telemetry,
)

Inputs = Mapping[str, NDArray[np.int64]]  # each [pairs, tokens]
Run = Callable[[Inputs], NDArray[np.float32]]
Opener = Callable[[], tuple[Any, Any]]  # gives a transformers model and its tokeniser

VERSION = 3  # of the conversion

_MODEL, _TOKENIZER = "model.onnx", "tokenizer.json"


def open_quantised(opener: Opener, identity: str) -> tuple[Run, Any]:
    """The function from a batch to its logits, and the tokeniser."""
    silence_telemetry()
    import onnxruntime
    from tokenizers import Tokenizer

    make_once(folder := copy_path(VERSION, identity), partial(_convert, opener))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = session_threads()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(folder / _MODEL, options, ["CPUExecutionProvider"])
    names = [given.name for given in session.get_inputs()]

    def run(inputs: Inputs) -> NDArray[np.float32]:
        logits: NDArray[np.float32] = session.run(None, {name: inputs[name] for name in names})[0]
        return logits

    return run, Tokenizer.from_file(str(folder / _TOKENIZER))


def _convert(opener: Opener, folder: Path) -> None:
    model, tokenizer = opener()
    with TemporaryDirectory(dir=folder.parent) as scratch:
        _export(model, tokenizer, Path(scratch, _MODEL))
        _quantise(Path(scratch, _MODEL), quantised := Path(scratch, "quantised.onnx"))
        _optimise(quantised, folder / _MODEL)
    tokenizer.backend_tokenizer.save(str(folder / _TOKENIZER))


def _export(model: Any, tokenizer: Any, path: Path) -> None:
    import torch

    # One row is padded, or the trace would leave the mask out.
    example = tokenizer(["a b c", "a"], ["d", "d"], padding=True, return_tensors="pt")
    names = [name for name in ("input_ids", "attention_mask", "token_type_ids") if name in example]
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model.eval(),
            (),
            path,
            kwargs=dict(example),
            input_names=names,
            output_names=["logits"],
            dynamic_axes={"logits": {0: "pairs"}} | {n: {0: "pairs", 1: "tokens"} for n in names},
            dynamo=False,  # the newer exporter takes minutes
        )


def _quantise(source: Path, target: Path) -> None:
    """The products that narrow a layer again stay as they are.

    Their inputs have outliers, so 8 bits there cost the stance model five points of accuracy.
    """
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    graph = onnx.load(source).graph
    narrowing = {w.name for w in graph.initializer if len(w.dims) == 2 and w.dims[0] > w.dims[1]}
    kept = [n.name for n in graph.node if n.op_type == "MatMul" and n.input[1] in narrowing]
    logging.disable(logging.WARNING)  # it advises a step that changes nothing here
    try:
        # Without VNNI, a processor's 8-bit products overflow unless the weights keep to 7 bits.
        quantize_dynamic(source, target, per_channel=True, reduce_range=True, nodes_to_exclude=kept)
    finally:
        logging.disable(logging.NOTSET)


def _optimise(source: Path, target: Path) -> None:
    """Once, and with the weights in a file that can be mapped, so that it opens six times faster.

    The highest level is left out, as its result would suit only this processor.
    """
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(target)
    options.add_session_config_entry(
        "session.optimized_model_external_initializers_file_name", "weights"
    )
    onnxruntime.InferenceSession(source, options, ["CPUExecutionProvider"])
