"""
What must be in place before AllenNLP 2.10.1 can be imported beside current libraries.

The start-up hook loads this file by path, so it imports nothing from the package. Calling `apply`
again changes nothing.
"""

import importlib.machinery
import importlib.util
import sys
import types
from typing import Any

# AllenNLP always imports these, for image models, sharded training and the DROP reader. The last
# two have no wheels.
_OPTIONAL = {
    "torchvision": ("ops", "ops.boxes"),
    "fairscale": ("nn", "nn.wrap", "nn.misc", "nn.checkpoint", "optim", "optim.grad_scaler"),
    "word2number": ("w2n",),
}


def apply() -> None:
    # Transformers goes first: it would take the torchvision stand-in for the real one.
    _restore_adamw()
    _restore_hub_names()
    for package, modules in _OPTIONAL.items():
        if _is_absent(package):
            for name in (package, *(f"{package}.{module}" for module in modules)):
                _stand_in(name, f"this part of AllenNLP needs {package}: pip install {package}")
    if _is_absent("_jsonnet"):  # It has no wheel for Linux on ARM, where setup.py names this one.
        sys.modules["_jsonnet"] = importlib.import_module("rjsonnet")
    # This scoring script downloads NLTK data when imported, and needs `pkg_resources`. AllenNLP
    # imports every module of allennlp-models at start-up, and would stop at this one.
    _stand_in(
        "allennlp_models.rc.tools.narrativeqa",
        "allennlp-models' NarrativeQA scorer runs only on the stock stack (Python 3.10)",
    )


def _is_absent(package: str) -> bool:
    return package not in sys.modules and importlib.util.find_spec(package) is None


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
