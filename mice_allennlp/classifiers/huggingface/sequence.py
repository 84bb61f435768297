import logging
from collections.abc import Collection, Sequence
from itertools import groupby
from typing import Any, Dict, List, Optional

import numpy as np
import torch

from mice_allennlp.classifiers.classifier import (
    PROBE_TEXT,
    Classifier,
    Gradients,
    Signature,
    Target,
)
from mice_allennlp.classifiers.embedding_hooks import EmbeddingHook, to_numpy, word_embedding_layers
from mice_allennlp.classifiers.heads import Head, head_for, one_output_head
from mice_allennlp.classifiers.huggingface.source import (
    model_and_tokenizer,
    transformer_of,
    virtual_tokens,
)
from mice_allennlp.classifiers.torch_classifier import TorchClassifier
from mice_allennlp.engines.batching import Batcher
from mice_allennlp.labels.row_keys import find_key
from mice_allennlp.messages.errors import MiceError, at, quoted, reported_as
from mice_allennlp.messages.ranges import require_at_least
from mice_allennlp.tasks import Example
from mice_allennlp.tasks.text_pair import PAIR_KEYS
from mice_allennlp.text.alignment import plain_piece, search
from mice_allennlp.text.words import Span

logger = logging.getLogger(__name__)


@Classifier.register("huggingface")
class HuggingFaceClassifier(TorchClassifier):
    """
    A Hugging Face sequence classifier, for one text or a pair. Registered as `huggingface`.

    # Parameters

    path : its name on the hub, or its folder. It may be a PEFT adapter's.
    max_length : the most tokens that it reads. Default: what its tokenizer and config allow.
    multi_label : whether each label has a sigmoid of its own. Default: as its config says.
    threshold : for a multi-label model, the score that turns a label on, or one for each label;
        default 0.5. For a model with one output, the value to cross.
    labels : for a model with one output, names for below and above the threshold. For an adapter
        with no `config.json`, the names of its head's outputs.
    tokenizer_args : further arguments of each call of the tokenizer, such as `padding`.
    architecture : the name of its class. Default: the one that it was saved as.
    trust_remote_code : whether Python code that comes with the model may run.
    screening : whether a CPU may search with a float32 copy of a model that is in half precision.
    """

    def __init__(
        self,
        path: str,
        max_length: Optional[int] = None,
        cuda_device: int = -1,
        multi_label: Optional[bool] = None,
        threshold: Any = None,
        labels: Optional[List[str]] = None,
        tokenizer_args: Optional[Dict[str, Any]] = None,
        architecture: Optional[str] = None,
        trust_remote_code: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.tokenizer_args = dict(tokenizer_args or {})
        max_length = self.tokenizer_args.pop("max_length", max_length)
        require_at_least(1, "classifier", max_length=max_length)
        of_head = None if self.reads_label_names else labels
        self.model, self.tokenizer = model_and_tokenizer(
            path, cuda_device, trust_remote_code, architecture=architecture, labels=of_head
        )
        config = self.model.config
        with at(path):
            self.output_head = self._head(config, multi_label, threshold, labels)
        self.device, self.labels = self.model.device, self.output_head.labels
        self.batcher = Batcher.on(self.device, self.batcher.size)
        self.max_length = self._longest_input(max_length)
        if self.tokenizer.pad_token is None or config.pad_token_id is None:
            self.batcher.size = 1
        if not type(transformer_of(self.model)).__module__.startswith("transformers."):
            with at(path):
                self._check_own_class(config.num_labels)

    def _head(
        self, config: Any, multi_label: bool | None, threshold: Any, labels: list[str] | None
    ) -> Head:
        if multi_label is None:
            multi_label = config.problem_type == "multi_label_classification"
        if config.num_labels == 1 and not multi_label:
            return one_output_head(threshold, labels)
        if config.problem_type == "regression" and not multi_label:
            raise MiceError(
                f"this regression has {config.num_labels} outputs. Give a function that returns "
                "the one to explain, and a threshold."
            )
        names = [config.id2label[i] for i in range(config.num_labels)]
        if labels not in (None, names):
            logger.warning(
                "The labels given are not used: this model names its own, %s. To say what they "
                "mean, describe them.",
                quoted(names),
            )
        return head_for(names, multi_label, threshold)

    @torch.no_grad()
    def _check_own_class(self, count: int) -> None:
        problem = f"{type(self.model).__name__} does not turn its tokenizer's output into logits"
        fix = "Give a function that takes a list of texts, and returns their probabilities."
        with reported_as(problem, fix):
            encoded = self._tokenized([[PROBE_TEXT]], self.max_length is not None)
            shape = _logits_in(self.model(**encoded.to(self.device))).shape
        if shape != (1, count):
            raise MiceError(f"{problem} for its {count} labels. {fix}")

    def _longest_input(self, asked: int | None) -> int | None:
        """A tokenizer may claim more than the model's table of positions holds."""
        positions = getattr(self.model.config, "max_position_embeddings", None) or -1
        positions -= virtual_tokens(self.model)
        embeddings = getattr(transformer_of(self.model).base_model, "embeddings", None)
        table = getattr(embeddings, "position_embeddings", None)
        # RoBERTa's family counts positions from after the padding's index.
        if getattr(table, "padding_idx", None) is not None:
            positions -= table.padding_idx + 1  # type: ignore[union-attr]
        if asked and isinstance(table, torch.nn.Embedding) and asked > positions:
            raise MiceError(f"classifier.max_length is {asked}. Use {positions} or less.")
        limits = [n for n in (self.tokenizer.model_max_length, positions) if 0 < n < 10**6]
        return asked or min(limits, default=None)

    def signature(self, row_keys: Collection[str]) -> Signature:
        for pair in PAIR_KEYS:
            if all(find_key(row_keys, [key]) for key in pair):
                return Signature("text_pair", list(pair), self.labels)
        return Signature("classification", ["text"], self.labels)

    @torch.no_grad()
    def logits(self, examples: Sequence[Example]) -> np.ndarray:
        outputs = self._outputs(self._encode(examples).to(self.device))
        return self.output_head.logits(to_numpy(outputs))

    def _outputs(self, encoded: Any) -> torch.Tensor:
        """Shape: (examples, outputs)."""
        return _logits_in(self.model(**encoded))

    def gradients(self, example: Example, target: Target, scale: float = 1.0) -> Gradients:
        encoded = self._encode([example]).to(self.device)
        hook = EmbeddingHook(word_embedding_layers(self.model), scale)
        weights = self.output_head.output_weights(target.weights(self.labels))
        with hook.attached():
            (output,) = self._outputs(encoded)
            score = (output * output.new_tensor(weights)).sum()
            (gradient,) = torch.autograd.grad(score, hook.leaf)
        embeddings, gradients = (
            to_numpy(hook.by_sequence(each, encoded["input_ids"])) for each in (hook.leaf, gradient)
        )
        # A zero-shot model reads a text once for each label, and the gradients add up.
        spans = [self._token_spans(encoded, example, row) for row in range(len(gradients))]
        count = min(map(len, spans))
        positions = [list(each)[:count] for each in spans]
        return Gradients(
            list(spans[0].values())[:count],
            embeddings[0, positions[0]],
            np.sum([gradients[row, each] for row, each in enumerate(positions)], 0),
            self.output_head.logits(to_numpy(output)),
        )

    def read_span(self, example: Example) -> Span:
        encoded, whole = self._encode([example]), Span(0, len(example.text))
        if self.max_length is None or encoded["input_ids"].size(1) < self.max_length:
            return whole
        rows = range(len(encoded["input_ids"]))
        spans = min((self._token_spans(encoded, example, row) for row in rows), key=len).values()
        if self.tokenizer.truncation_side == "left":
            return whole._replace(start=min((span.start for span in spans), default=whole.end))
        return whole._replace(end=max((span.end for span in spans), default=0))

    def _encode(self, examples: Sequence[Example], **options: Any) -> Any:
        sides = [[str(example.inputs[key]) for example in examples] for key in examples[0].inputs]
        return self._tokenized(sides, self.max_length is not None, **options)

    def _tokenized(self, sides: list[list[str]], truncation: bool | str, **options: Any) -> Any:
        own = {"truncation": truncation, "max_length": self.max_length, **self.tokenizer_args}
        if own.get("padding") != "max_length":  # Any other kind leaves a text alone unpadded.
            is_rounded = own.get("padding") and own.get("pad_to_multiple_of")
            own["padding"] = len(sides[0]) > 1 or bool(is_rounded)
        return self.tokenizer(*sides, **{**own, "return_tensors": "pt", **options})

    def _token_spans(self, encoded: Any, example: Example, row: int = 0) -> dict[int, Span]:
        """The editable text's tokens, by position."""
        side = list(example.inputs).index(example.key)
        if not self.tokenizer.is_fast:
            return self._searched_spans(example, side)
        encoding = encoded.encodings[row]
        return {
            position: Span(*encoding.offsets[position])
            for position, sequence in enumerate(encoding.sequence_ids)
            if sequence == side
        }

    def _searched_spans(self, example: Example, side: int) -> dict[int, Span]:
        """A slow tokenizer gives no offsets, so its tokens are looked up in the text."""
        added = self._encode([example], return_special_tokens_mask=True)["special_tokens_mask"][0]
        runs = groupby(range(len(added)), lambda position: bool(added[position]))
        texts = [list(positions) for is_added, positions in runs if not is_added]
        if len(texts) != len(example.inputs):
            return {}
        pieces = [plain_piece(token) for token in self.tokenizer.tokenize(example.text)]
        spans = search(example.text, pieces)
        if self.tokenizer.truncation_side == "left":
            spans = spans[-len(texts[side]) :]
        return {position: span for position, span in zip(texts[side], spans, strict=False) if span}


def _logits_in(output: Any) -> torch.Tensor:
    """transformers' convention: a mapping, or a tuple that starts with the logits."""
    return output[0] if isinstance(output, tuple) else output["logits"]
