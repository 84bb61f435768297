"""What the torch of AllenNLP's own pins lacks."""

import inspect
import io
import pickle
from types import SimpleNamespace
from typing import Any

import torch

_PARTS_OF_A_STATE_DICT = {
    ("collections", "OrderedDict"),
    ("torch._utils", "_rebuild_tensor_v2"),
    ("torch._utils", "_rebuild_parameter"),
}


class _TensorUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        is_storage = module == "torch" and name.isidentifier() and name.endswith("Storage")
        if not is_storage and (module, name) not in _PARTS_OF_A_STATE_DICT:
            raise pickle.UnpicklingError(f"it names {module}.{name}")
        return super().find_class(module, name)


_RESTRICTED_PICKLE = SimpleNamespace(
    __name__="restricted pickle",
    Unpickler=_TensorUnpickler,
    load=lambda file, **options: _TensorUnpickler(file, **options).load(),
)

# If it does not, `torch.load` would unpickle anything.
TORCH_RESTRICTS = "weights_only" in inspect.signature(torch.load).parameters
# Arguments of `torch.load`.
TENSORS_ONLY: dict[str, Any] = (
    {"weights_only": True} if TORCH_RESTRICTS else {"pickle_module": _RESTRICTED_PICKLE}
)


def for_openvino(module: torch.nn.Module, example: tuple[torch.Tensor, ...]) -> dict[str, Any]:
    """Arguments of `openvino.convert_model`, which reads an old torch's models only as ONNX."""
    if hasattr(torch, "float8_e4m3fn"):
        return {"input_model": module, "example_input": example}
    file, axes = io.BytesIO(), {f"in{n}": [*range(each.dim())] for n, each in enumerate(example)}
    torch.onnx.export(module, example, file, input_names=[*axes], dynamic_axes=axes)  # type: ignore[arg-type]
    return {"input_model": file}


def cpu_has_bfloat16() -> bool:
    is_known = hasattr(torch.cpu, "get_capabilities")
    return is_known and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def cpu_has_avx512() -> bool:
    return "CPU capability usage: AVX512" in torch.__config__.show()


def has_mps() -> bool:
    """Apple's GPU. Before version 2, torch lacks operators there that transformers need."""
    return torch.backends.mps.is_available() and torch.__version__ >= "2"


def is_out_of_memory(error: BaseException | None) -> bool:
    """Or was caused by that. On Apple's GPU, and in the old torch, only the text tells."""
    if isinstance(error, getattr(torch.cuda, "OutOfMemoryError", ())):
        return True
    if isinstance(error, RuntimeError):
        return "out of memory" in str(error) or "Invalid buffer size" in str(error)
    return error is not None and is_out_of_memory(error.__cause__)
