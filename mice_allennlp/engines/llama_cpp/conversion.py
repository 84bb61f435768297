"""Storing a model once, as the GGUF file that llama.cpp reads."""

from math import prod
from pathlib import Path

import gguf
import numpy as np
from tqdm.auto import tqdm

from mice_allennlp.engines.llama_model import FOR_LLAMA_CPP, LlamaModel, StoredTensor, Tensors

_ARCHITECTURES = {"llama": gguf.MODEL_ARCH.LLAMA, "smollm3": gguf.MODEL_ARCH.SMOLLM3}
_LLAMA_3_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# A tokenizer's steps, each by its pattern or else its type.
_SPLITTERS = {(_LLAMA_3_WORDS, "ByteLevel"): "smaug-bpe", ("Digits", "ByteLevel"): "smollm"}
_ROWS_AT_ONCE = 256
# llama.cpp has these three places for an end token, and in SmolLM3 every fourth layer is unrotated.
_ENDS, _UNROTATED = ("eos", "eot", "eom"), 4


def fits(model: LlamaModel) -> bool:
    """Whether llama.cpp would run it as transformers does."""
    special = {each["id"] for each in model.tokenizer["added_tokens"] if each["special"]}
    is_llama = model.config["model_type"] == "llama"
    return (
        splitter(model) is not None
        and not model.tokenizer.get("normalizer")
        and len(model.ends) <= len(_ENDS)
        and special.issuperset(model.ends)
        and all(r == (is_llama or i % _UNROTATED > 0) for i, r in enumerate(model.rotations, 1))
    )


def splitter(model: LlamaModel) -> str | None:
    """llama.cpp's name for the way that the model's tokenizer splits a text, if we know it."""
    steps = (model.tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])
    return _SPLITTERS.get(tuple(s.get("pattern", {}).get("Regex", s["type"]) for s in steps))


def as_gguf(model: LlamaModel) -> Path:
    file = f"{model.config['model_type']}.gguf"
    return model.converted(FOR_LLAMA_CPP, lambda found, to: _write(model, found, to / file)) / file


def _write(model: LlamaModel, tensors: Tensors, target: Path) -> None:
    architecture = _ARCHITECTURES[model.config["model_type"]]
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    _add_shape(writer, model)
    _add_tokenizer(writer, model)
    names = gguf.get_tensor_name_map(architecture, model.config["num_hidden_layers"])
    for key, tensor in tensors.items():
        if (name := names.get_name(key, try_suffixes=(".weight",))) is None:
            raise ValueError(f"llama.cpp has no place for the tensor {key}")
        kind = _precision(model, tensor)
        size = gguf.quant_shape_to_byte_shape(tensor.shape, kind)
        writer.add_tensor_info(name, size, np.dtype(np.uint8), prod(size), kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for tensor in tqdm(tensors.values(), "Converting the editor, once", leave=False, mininterval=2):
        writer.write_tensor_data(_quantized(model, tensor))
    writer.close()


def _precision(model: LlamaModel, tensor: StoredTensor) -> gguf.GGMLQuantizationType:
    if len(tensor.shape) == 1 or tensor.shape[1] % 32:
        return gguf.GGMLQuantizationType.F32
    is_small = model.takes_four_bits and ".layers." in tensor.key
    return gguf.GGMLQuantizationType.Q4_0 if is_small else gguf.GGMLQuantizationType.Q8_0


def _quantized(model: LlamaModel, tensor: StoredTensor) -> np.ndarray:
    weights, (heads, kv_heads, _) = tensor.read(), model.heads
    # Transformers rotates a head's first half against its second, and llama.cpp its neighbours.
    if count := {"q_proj": heads, "k_proj": kv_heads}.get(tensor.key.split(".")[-2]):
        weights = weights.unflatten(0, (count, 2, -1)).transpose(1, 2).flatten(0, 2)
    kind, parts = _precision(model, tensor), weights.split(_ROWS_AT_ONCE)
    return np.concatenate([gguf.quantize(rows.float().numpy(), kind) for rows in parts])


def _add_shape(writer: gguf.GGUFWriter, model: LlamaModel) -> None:
    config, (heads, kv_heads, size) = model.config, model.heads
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(kv_heads)
    writer.add_key_length(size)
    writer.add_value_length(size)
    writer.add_rope_dimension_count(size)
    writer.add_rope_freq_base(model.rope_base)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _add_tokenizer(writer: gguf.GGUFWriter, model: LlamaModel) -> None:
    tokenizer, kinds = model.tokenizer, gguf.TokenType
    tokens = {i: (f"[PAD{i}]", kinds.UNUSED) for i in range(model.config["vocab_size"])}
    tokens |= {i: (text, kinds.NORMAL) for text, i in tokenizer["model"]["vocab"].items()}
    for each in tokenizer["added_tokens"]:
        tokens[each["id"]] = (
            each["content"],
            kinds.CONTROL if each["special"] else kinds.USER_DEFINED,
        )
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(str(splitter(model)))
    writer.add_token_list([text for text, _ in tokens.values()])
    writer.add_token_types([kind for _, kind in tokens.values()])
    vocabulary = gguf.SpecialVocab(model.files.folder, load_merges=True)
    vocabulary.special_token_ids |= dict(zip(_ENDS, model.ends, strict=False))
    # The template writes every token that a prompt should have.
    vocabulary.chat_template = model.template()
    vocabulary.add_special_token = {"bos": False, "eos": False}
    vocabulary.add_to_gguf(writer, quiet=True)
