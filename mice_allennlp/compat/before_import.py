"""
What must be in place before AllenNLP 2.10.1 can be imported beside current libraries.

The start-up hook loads this file by path, so it imports nothing from the package. Calling `apply`
again changes nothing.
"""

import importlib.machinery
import importlib.util
import logging
import sys
import types
from typing import Any


def apply() -> None:
    if "".join(sys.argv[1:2]).startswith("mice"):  # `allennlp` would list its plugins.
        logging.getLogger("allennlp.common.plugins").setLevel(logging.WARNING)
    # Transformers goes first: it would take the torchvision stand-in for the real one.
    _restore_adamw()
    _restore_hub_names()
    if "torchvision" not in sys.modules and importlib.util.find_spec("torchvision") is None:
        for name in ("torchvision", "torchvision.ops", "torchvision.ops.boxes"):
            _stand_in(name, "AllenNLP's image models need torchvision: pip install torchvision")
    # This scoring script downloads NLTK data when imported, and needs `pkg_resources`. AllenNLP
    # imports every module of allennlp-models at start-up, and would stop at this one.
    _stand_in(
        "allennlp_models.rc.tools.narrativeqa",
        "allennlp-models' NarrativeQA scorer runs only on the stock stack (Python 3.10)",
    )


def _unavailable(message: str) -> type:
    def refuse(*args: Any, **kwargs: Any) -> None:
        raise ImportError(message)

    return type("Unavailable", (), {"__init__": refuse})


def _stand_in(name: str, message: str) -> None:
    """Registers a module that can be imported, and whose members raise when they are used."""

    def member(attribute: str) -> type:
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        return _unavailable(message)

    module = types.ModuleType(name)
    module.__dict__.update(__getattr__=member, __spec__=importlib.machinery.ModuleSpec(name, None))
    sys.modules.setdefault(name, module)
    parent, _, child = name.rpartition(".")
    if parent in sys.modules:
        setattr(sys.modules[parent], child, sys.modules[name])


def _restore_hub_names() -> None:
    import huggingface_hub

    for name in ("HfFolder", "Repository"):
        if not hasattr(huggingface_hub, name):
            message = "allennlp push-to-hf runs only on the stock stack (Python 3.10)"
            setattr(huggingface_hub, name, _unavailable(message))


def _restore_adamw() -> None:
    import torch
    import transformers.processing_utils  # noqa: F401

    class AdamW(torch.optim.AdamW):
        def __init__(
            self,
            params: Any,
            lr: float = 1e-3,
            betas: tuple[float, float] = (0.9, 0.999),
            eps: float = 1e-6,
            weight_decay: float = 0.0,
            correct_bias: bool = True,
        ) -> None:
            if not correct_bias:
                raise ValueError("torch's AdamW always corrects the bias: drop correct_bias=false")
            super().__init__(params, lr=lr, betas=betas, eps=eps, weight_decay=weight_decay)

    # That module replaces the entry of transformers itself, so look it up only now.
    vars(sys.modules["transformers"]).setdefault("AdamW", AdamW)
