"""A model that scores texts in one pass: on a CPU by OpenVINO, in 8 bits; on a GPU by torch."""

import gc
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from mice_allennlp.compat.old_torch import for_openvino
from mice_allennlp.engines.cache import made_once
from mice_allennlp.engines.compression import compressed
from mice_allennlp.engines.devices import torch_device
from mice_allennlp.engines.pretrained import load_model
from mice_allennlp.engines.runtime import openvino
from mice_allennlp.messages.errors import reported_as
from mice_allennlp.messages.steps import announce

# Takes arrays of integers, and gives arrays of floats.
Runner = Callable[..., tuple[np.ndarray, ...]]

# Tracing fixes whatever a model decides in Python, so only families that are tested are converted.
CONVERTED_TYPES = ("bert", "deberta-v2", "distilbert", "roberta", "t5", "xlm-roberta")
# A narrower model is quick as it is.
_LEAST_WIDTH = 256
_FEWEST_WEIGHTS = _LEAST_WIDTH**2
# Which input of a node holds a table of embeddings, or the matrix of a linear layer.
_WEIGHTS_INPUT = {"Gather": 0, "MatMul": 1}
# Raise it when a network's inputs, outputs or weights change, so that it is converted again.
_FORMAT = 1
_GRAPH = "model.xml"


class Network(torch.nn.Module):
    """A transformers model, with a `forward` from tensors of integers to a tuple of tensors."""

    auto_class: Any
    role: str  # What the model is to the user.
    example: tuple[list, ...]  # Inputs to trace with. They have padding, and no size of 1.
    # Activations are rounded to 8 bits too: each token's by themselves, in groups of this many.
    group_size = 32

    def __init__(self, path: str) -> None:
        super().__init__()
        self.model = load_model(self.auto_class, path, self.role).float()
        self.eval().requires_grad_(False)


def runner(kind: type[Network], path: str, config: Any, cuda_device: int) -> Runner:
    """`config` is that of the model at `path`. Only one thread at a time may call the result."""
    is_converted = config.model_type in CONVERTED_TYPES and config.hidden_size >= _LEAST_WIDTH
    if cuda_device >= 0 or not is_converted:
        return partial(_by_torch, kind(path).to(torch_device(cuda_device)))
    folder = made_once(path, f"{kind.role} {_FORMAT}", partial(_convert, kind, path))
    announce(f"Loading the {kind.role}, {path}")
    options = {
        # Where the CPU has them, the default is a 16-bit type, in which T5 overflows.
        "INFERENCE_PRECISION_HINT": "f32",
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": kind.group_size,
        "INFERENCE_NUM_THREADS": torch.get_num_threads(),
        "ENABLE_CPU_PINNING": False,
    }
    with reported_as(f"{folder}: OpenVINO cannot load it", "Delete it, and it is made again."):
        compiled = openvino.Core().compile_model(folder / _GRAPH, "CPU", options)
    return lambda *inputs: compiled(inputs).to_tuple()


@torch.no_grad()
def _by_torch(network: Network, *inputs: np.ndarray) -> tuple[np.ndarray, ...]:
    outputs = network(*(torch.from_numpy(each).to(network.model.device) for each in inputs))
    return tuple(each.cpu().numpy() for each in outputs)


def _convert(kind: type[Network], path: str, folder: Path) -> None:
    announce(f"Converting {path} for this CPU, once")
    openvino.save_model(_in_8_bits(kind(path)), folder / _GRAPH, compress_to_fp16=False)
    gc.collect()  # The traced model is in reference cycles.


def _in_8_bits(network: Network) -> openvino.Model:
    example = tuple(map(torch.tensor, network.example))
    for module in network.modules():  # Tracing reads each `loss_function`, which would warn.
        vars(module)["loss_type"] = "ForMaskedLM"
    with warnings.catch_warnings():  # The tracer warns of each check that a model makes on a size.
        warnings.simplefilter("ignore")
        model = openvino.convert_model(**for_openvino(network, example))
    for node in model.get_ordered_ops():
        index = _WEIGHTS_INPUT.get(node.get_type_name())
        if index is not None and (matrix := _matrix(node, index)) is not None:
            # The fast product wants a row for each output, and ONNX gives a column.
            if index and not node.get_attributes()["transpose_b"]:
                matrix = matrix.T
                node.set_attribute("transpose_b", True)
            node.input(index).replace_source_output(compressed(matrix, 8).output(0))
    return model


def _matrix(node: openvino.Node, index: int) -> np.ndarray | None:
    """That input of the node, if it is a large matrix of weights."""
    source = node.input_value(index).get_node()
    if source.get_type_name() != "Constant":
        return None
    found = source.data
    is_large = found.ndim == 2 and found.size >= _FEWEST_WEIGHTS and found.dtype == np.float32
    return found if is_large else None
