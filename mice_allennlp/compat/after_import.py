"""Patches for AllenNLP's own calls into current transformers and spaCy, and for old archives."""

import functools
import logging
from typing import Any

import spacy
import torch
from allennlp.common import cached_transformers, util
from allennlp.data.tokenizers import spacy_tokenizer
from allennlp.models import Model

from mice_allennlp.compat.hugging_face import is_empty

logger = logging.getLogger(__name__)


def apply() -> None:
    cached_transformers.get = _get_transformer
    cached_transformers.get_tokenizer = _get_tokenizer
    spacy_tokenizer.get_spacy_model = _get_spacy_model
    Model.load_state_dict = _load_state_dict  # type: ignore[method-assign,assignment]


_stock_get, _stock_get_tokenizer = cached_transformers.get, cached_transformers.get_tokenizer
# Buffers that transformers used to save, and that hold nothing learned.
_DROPPED = ("embeddings.position_ids", ".attn.bias", ".attn.masked_bias")


def _get_transformer(*args: Any, **kwargs: Any) -> Any:
    """Transformers now keeps the precision of the files, and AllenNLP's own layers are float32."""
    return _stock_get(*args, **kwargs).float()


def _get_tokenizer(model_name: str, **kwargs: Any) -> Any:
    kwargs.pop("add_special_tokens", None)
    tokenizer = _stock_get_tokenizer(model_name, **kwargs)
    if is_empty(tokenizer):
        raise ValueError(f"{model_name} has no tokenizer files: save its tokenizer there too")
    # Partials of module-level functions, so that readers can still be pickled for workers.
    for name, method in [
        ("encode_plus", _encode_plus),
        ("build_inputs_with_special_tokens", _build_inputs_with_special_tokens),
    ]:
        if not hasattr(tokenizer, name):
            setattr(tokenizer, name, functools.partial(method, tokenizer))
    return tokenizer


def _encode_plus(tokenizer: Any, *args: Any, **kwargs: Any) -> Any:
    return tokenizer(*args, **kwargs)


def _build_inputs_with_special_tokens(tokenizer: Any, ids: list[int]) -> list[int]:
    example = tokenizer("a", return_special_tokens_mask=True)
    added = example["special_tokens_mask"]
    first, last = added.index(0), len(added) - added[::-1].index(0)
    return example["input_ids"][:first] + ids + example["input_ids"][last:]


@functools.cache
def _get_spacy_model(
    spacy_model_name: str, pos_tags: bool = True, parse: bool = False, ner: bool = False
) -> Any:
    """English pipelines all split words as the blank one does, so that needs no download."""
    if spacy_model_name.startswith("en_core_web") and not (
        parse or ner or spacy.util.is_package(spacy_model_name)
    ):
        logger.info("%s is not installed: tokens get no tags or lemmas", spacy_model_name)
        return spacy.blank("en")
    return util.get_spacy_model(spacy_model_name, pos_tags, parse, ner)


def _load_state_dict(self: Model, state_dict: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
    expected = self.state_dict()
    kept = {
        key: value
        for key, value in state_dict.items()
        if key in expected or not key.endswith(_DROPPED)
    }
    return torch.nn.Module.load_state_dict(self, kept, *args, **kwargs)
