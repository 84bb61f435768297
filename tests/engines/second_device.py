"""
A stand-in for a GPU. Unlike on the `meta` device, tensors keep their values, so a search can run.

A tensor that is moved there stays on the CPU with a mark on its storage, and says `cuda:0` when
asked. What CUDA refuses is refused: mixing it with the CPU's tensors, and handing it to numpy.
"""

import weakref
from math import inf

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

GPU, CPU = torch.device("cuda:0"), torch.device("cpu")
# Their other tensors may be on either device.
MIXING = {"__getitem__", "__setitem__", "copy_", "__set__", "_has_compatible_shallow_copy_type"}


def is_there(tensor):
    return getattr(tensor.untyped_storage(), "on_gpu", False)


def marked(outputs):
    for each in tree_leaves(outputs):
        if isinstance(each, torch.Tensor):
            each.untyped_storage().on_gpu = True
    return outputs


class SecondDevice(TorchFunctionMode):
    """With `room`, it holds that many bytes of what is moved there and still alive."""

    operations = 0

    def __init__(self, room=inf):
        super().__init__()
        self.room, self._storages = room, weakref.WeakSet()

    @property
    def used(self):
        return sum(each.nbytes() for each in self._storages)

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), getattr(function, "__name__", "")
        tensors = [each for each in tree_leaves([args, kwargs]) if isinstance(each, torch.Tensor)]
        there = [is_there(each) for each in tensors]
        if name == "__get__" and function.__self__.__name__ in ("device", "is_cuda") and there[0]:
            return GPU if function.__self__.__name__ == "device" else True
        if name in ("to", "cpu", "cuda"):
            return self._moved(name, *args, **kwargs)
        if name != "_parse_to" and kwargs.get("device") is not None:
            if torch.device(kwargs["device"]).type == "cuda":
                return marked(function(*args, **{**kwargs, "device": CPU}))
            return function(*args, **kwargs)
        if not any(there):
            return function(*args, **kwargs)
        if name in ("numpy", "__array__"):
            raise TypeError("a tensor on the GPU was handed to numpy")
        left = any(each.dim() and not is_there(each) for each in tensors)
        is_indexed_from_there = name == "__getitem__" and not there[0]
        if (left and name not in MIXING) or is_indexed_from_there:
            raise RuntimeError(f"{name}: a tensor was left on the CPU")
        self.operations += 1
        return marked(function(*args, **kwargs))

    def _moved(self, name, tensor, *args, **kwargs):
        copies = kwargs.get("copy", False)
        if name != "to":
            device, dtype = GPU if name == "cuda" else CPU, None
        elif args and isinstance(args[0], torch.Tensor):
            device, dtype = GPU if is_there(args[0]) else CPU, args[0].dtype
        else:
            kwargs.pop("copy", None)
            device, dtype, *_ = torch._C._nn._parse_to(*args, **kwargs)
        goes = is_there(tensor) if device is None else device.type == "cuda"
        moved = tensor.to(dtype or tensor.dtype, copy=copies or goes != is_there(tensor))
        if goes and not is_there(tensor):
            if self.used + moved.nbytes > self.room:
                raise torch.cuda.OutOfMemoryError("CUDA out of memory.")
            self._storages.add(moved.untyped_storage())
        return marked(moved) if goes else moved
