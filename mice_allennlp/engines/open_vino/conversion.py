"""Storing a model once, in the form that OpenVINO runs."""

from pathlib import Path

from tqdm.auto import tqdm

from mice_allennlp.engines.compression import compressed
from mice_allennlp.engines.llama_model import FOR_OPENVINO, HEAD, LlamaModel, Tensors
from mice_allennlp.engines.open_vino.chat_format import ChatFormat
from mice_allennlp.engines.open_vino.graph import llama_graph
from mice_allennlp.engines.runtime import openvino, ops

_EIGHT_BITS = ("embed_tokens", "lm_head", "k_proj", "v_proj")


def as_openvino(model: LlamaModel) -> Path:
    """The folder of the converted model."""

    def write(tensors: Tensors, folder: Path) -> None:
        ChatFormat.write(model, folder)

        def weights(key: str) -> openvino.Node:
            values = tensors[key].read().float().numpy()
            bar.update()
            if values.ndim == 1:
                return ops.constant(values)
            is_small = model.takes_four_bits and key.split(".")[-2] not in _EIGHT_BITS
            return compressed(values, 4 if is_small else 8)

        with tqdm(
            desc="Converting the editor, once", total=len(tensors), leave=False, mininterval=2
        ) as bar:
            graph = llama_graph(model, weights, HEAD in tensors)
            openvino.save_model(graph, folder / "openvino_model.xml", compress_to_fp16=False)

    return model.converted(FOR_OPENVINO, write)
