import copy
from collections.abc import Sequence
from math import ceil
from pathlib import Path
from random import Random
from typing import Any, Optional

import torch
from more_itertools import chunked
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from transformers import get_linear_schedule_with_warmup

from mice_allennlp.classifiers import HuggingFaceClassifier
from mice_allennlp.classifiers.heads import OneOutputHead
from mice_allennlp.classifiers.huggingface.source import transformer_of, virtual_tokens
from mice_allennlp.compat.old_torch import cpu_has_bfloat16
from mice_allennlp.components import Config
from mice_allennlp.refitters.refitter import Original, Refitter
from mice_allennlp.reports.progress import tracked
from mice_allennlp.tasks.case import Case

# The usual rate for BERT-base, and its layers times its width. A smaller model needs a higher one.
_RATE, _SIZE = 3e-5, 12 * 768
# So many batches are sorted by length together, which saves most of the padding.
_BUCKET = 20


@Refitter.register("huggingface")
class HuggingFaceRefitter(Refitter):
    """
    Fine-tunes a copy of a sequence classifier, from its own weights. The table of word embeddings
    stays as it is: on a CPU, updating it is most of a small model's work. Registered as
    `huggingface`.

    # Parameters

    steps : how many batches it learns from, in five passes over the rows at most.
    batch_size : the rows in each.
    learning_rate : its peak. Default: 3e-5 for BERT-base's size, and more for a smaller model.
    """

    starts_afresh = False

    def __init__(
        self, steps: int = 300, batch_size: int = 16, learning_rate: Optional[float] = None
    ) -> None:
        if min(steps, batch_size, 1 if learning_rate is None else learning_rate) <= 0:
            raise ValueError("steps, batch_size and learning_rate must be above 0")
        self.steps, self.batch_size, self.learning_rate = steps, batch_size, learning_rate

    @classmethod
    def suits(cls, original: Original) -> bool:
        own = original.classifier
        if type(own) is not HuggingFaceClassifier or virtual_tokens(own.model):
            return False
        return transformer_of(own.model).config.problem_type != "regression"

    def refit(self, original: Original, rows: Sequence[Case], folder: Path, seed: int) -> Path:
        tuned = copy.copy(original.classifier)
        model = copy.deepcopy(tuned.model)
        if hasattr(model, "merge_and_unload"):  # An adapter becomes part of the weights.
            model = model.merge_and_unload()
        dtype, tuned.model = model.dtype, model.float().train().requires_grad_(True)
        model.get_input_embeddings().requires_grad_(False)
        weights = [each for each in model.parameters() if each.requires_grad]
        batches = self._batches(rows, Random(seed))
        optimizer = torch.optim.AdamW(weights, self.learning_rate or _rate(model.config))
        schedule = get_linear_schedule_with_warmup(optimizer, len(batches) // 10, len(batches))
        with torch.random.fork_rng(), torch.enable_grad():
            torch.manual_seed(seed)
            for batch in tracked("Fine-tuning", batches):
                for part in chunked(batch, len(batch) if tuned.batcher.size > 1 else 1):
                    (_loss(tuned, part) * len(part) / len(batch)).backward()
                torch.nn.utils.clip_grad_norm_(weights, 1.0)
                optimizer.step()
                schedule.step()
                optimizer.zero_grad()
        model.to(dtype).save_pretrained(folder / "model")
        tuned.tokenizer.save_pretrained(folder / "model")
        return folder / "model"

    def loading(self, original: Original, model: Path) -> Config:
        """A pipeline in memory has settings that its files do not hold."""
        own = original.classifier
        if "path" in original.config:
            return original.config
        of_a_pipeline = {
            "max_length": own.max_length,
            "tokenizer_args": own.tokenizer_args or None,
            "multi_label": original.task.multi_label or None,
        }
        return of_a_pipeline | original.config

    def _batches(self, rows: Sequence[Case], rng: Random) -> list[list[Case]]:
        wanted = self.steps * self.batch_size
        passes = min(5, ceil(wanted / len(rows)))
        drawn = [row for _ in range(passes) for row in rng.sample(list(rows), len(rows))][:wanted]
        batches = []
        for bucket in chunked(drawn, _BUCKET * self.batch_size):
            own = list(chunked(sorted(bucket, key=lambda x: len(x.example.text)), self.batch_size))
            batches += rng.sample(own, len(own))
        return batches


def _rate(config: Any) -> float:
    size = getattr(config, "num_hidden_layers", 12) * getattr(config, "hidden_size", 768)
    return min(1e-3, _RATE * _SIZE / size)


def _loss(model: Any, rows: Sequence[Case]) -> torch.Tensor:
    encoded = model._encode([row.example for row in rows]).to(model.device)
    with torch.autocast("cpu", enabled=cpu_has_bfloat16()):  # It halves a step's time.
        outputs = model._outputs(encoded).float()
    gold = outputs.new_tensor([[label in row.gold for label in model.labels] for row in rows])
    if isinstance(model.output_head, OneOutputHead):
        return binary_cross_entropy_with_logits(outputs, gold[:, 1:])
    if model.output_head.thresholds:
        return binary_cross_entropy_with_logits(outputs, gold)
    return cross_entropy(outputs, gold)
