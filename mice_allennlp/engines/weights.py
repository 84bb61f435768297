"""Reading files of weights as tensors only, so that a file cannot run code."""

from pathlib import Path
from typing import Any

import torch

from mice_allennlp.compat.old_torch import TENSORS_ONLY
from mice_allennlp.messages.errors import reported_as


def read_tensors(path: str | Path) -> dict[str, Any]:
    problem = f"{Path(path).name}: the weights are damaged, or hold more than tensors"
    with reported_as(problem, "Copy or download them again."):
        return dict(torch.load(path, map_location="cpu", **TENSORS_ONLY))
