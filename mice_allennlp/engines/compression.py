"""A matrix in 4 or 8 bits, as the nodes that OpenVINO multiplies by in integers."""

import numpy as np

from mice_allennlp.engines.runtime import openvino, ops

# In 4 bits, this many weights of a row share a scale. In 8 bits, the whole row does.
GROUP = 64


def compressed(matrix: np.ndarray, bits: int) -> openvino.Node:
    """`matrix` has a row for each output. One whose rows make no whole groups gets 8 bits."""
    rows, columns = matrix.shape
    is_grouped = bits == 4 and columns % GROUP == 0
    kind, top = (openvino.Type.u4, 15) if is_grouped else (openvino.Type.u8, 255)
    groups = matrix.reshape(rows, -1, GROUP) if is_grouped else matrix
    low, high = groups.min(-1, keepdims=True).clip(max=0), groups.max(-1, keepdims=True).clip(0)
    scale = ((high - low) / top).clip(1e-6).astype(np.float16)
    zero = np.rint(-low / scale).clip(0, top)
    levels = groups / scale.astype(np.float32)
    np.rint(levels, levels)  # In place, since an editor's embeddings take a gigabyte.
    np.add(levels, zero, levels).clip(0, top, levels)

    def constant(values: np.ndarray) -> openvino.Node:
        flat = values.astype(np.uint8).ravel()
        packed = flat[::2] | flat[1::2] << 4 if is_grouped else flat
        tensor = openvino.Tensor(kind, values.shape)
        np.copyto(tensor.data.reshape(-1), packed)
        return ops.convert(ops.constant(tensor), openvino.Type.f16)

    weights = ops.multiply(ops.subtract(constant(levels), constant(zero)), ops.constant(scale))
    shaped = ops.reshape(weights, [rows, columns], False) if is_grouped else weights
    return ops.convert(shaped, openvino.Type.f32)
