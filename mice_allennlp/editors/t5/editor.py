from collections.abc import Sequence
from functools import partial
from math import inf
from random import Random
from typing import Optional

import torch

from mice_allennlp.common.advice import either, option
from mice_allennlp.common.errors import MiceError, at, quoted
from mice_allennlp.editors.editor import Editor, Filling, TunedForAnotherTask
from mice_allennlp.editors.t5.checkpoint import PUBLISHED_BASE, Checkpoint
from mice_allennlp.editors.t5.decoding import complete
from mice_allennlp.editors.t5.grammar import Drafts, Grammar, Request, Sampling
from mice_allennlp.editors.t5.windows import Window, windows
from mice_allennlp.engines.batching import Batcher
from mice_allennlp.engines.devices import exclusive, torch_device
from mice_allennlp.tasks import Example, Task
from mice_allennlp.text.words import Span, word_spans

DEFAULT_MODEL = "google-t5/t5-small"


@Editor.register("t5")
class T5Editor(Editor):
    """
    A model of the T5 family, tuned by Stage 1 or not. Registered as `t5`.

    # Parameters

    path : an editor archive, a pretrained model's name or folder, or a bare `.pth` state dict.
    use_label : whether the prompt holds the label. Default: as in tuning, or else true.
    top_k, top_p : the sampling's cut-offs.
    context : the most words shown on either side of the masked spans.
    base_model : the model that a `.pth` file holds weights for.
    batch_size : the most prompts decoded at once.
    """

    def __init__(
        self,
        task: Task,
        path: str = DEFAULT_MODEL,
        use_label: Optional[bool] = None,
        top_k: int = 30,
        top_p: float = 0.95,
        context: int = 20,
        base_model: str = PUBLISHED_BASE,
        batch_size: int = 16,
        cuda_device: int = -1,
    ) -> None:
        if top_k < 1 or not 0 < top_p <= 1:
            raise MiceError("editor.top_k must be 1 or more, and editor.top_p above 0, at most 1.")
        checkpoint = Checkpoint.load(path, base_model)
        self.task, self.tuning, self.codec = task, checkpoint.tuning, checkpoint.codec
        with at(path):
            self._check_fit()
        tuned_with_label = self.tuning is None or "{label}" in self.tuning.prompt
        self.use_label = tuned_with_label if use_label is None else use_label
        self.template = self.tuning.prompt if self.tuning and tuned_with_label else None
        self.sampling, self.context = Sampling(top_k, top_p), context
        self.batcher = Batcher(batch_size)
        self.model = checkpoint.model.to(torch_device(cuda_device)).eval().requires_grad_(False)
        self.grammar = Grammar(self.codec, self.model.config.vocab_size, self.model.device)

    def _check_fit(self) -> None:
        if self.tuning is None:
            return
        if self.tuning.task != self.task.kind:
            raise TunedForAnotherTask(
                f"this editor was tuned for {self.tuning.task}, but the predictor does "
                f"{self.task.kind}. Give one that fits, or no {either('--editor', 'editor')}."
            )
        if any(self.task.match(label, self.tuning.labels) is None for label in self.task.labels):
            raise MiceError(
                f"this editor was tuned on the labels {quoted(self.tuning.labels)}, but the "
                f"predictor has {quoted(self.task.labels)}. If they mean the same, pair them in "
                f"{option('task.label_map', {'PREDICTORS': 'EDITORS'})}."
            )

    def sample(
        self, example: Example, mask: Sequence[Span], label: str, count: int, rng: Random
    ) -> list[Filling]:
        parts = windows(example.text, mask, self.context)
        filled = self._fill(example, parts, label, count, self.sampling, rng)
        return [Filling.joined(draw) for draw in zip(*filled, strict=True)]

    def suggest(
        self, example: Example, spans: Sequence[Span], label: str, count: int, rng: Random
    ) -> list[list[Filling]]:
        words = word_spans(example.text)
        parts = [windows(example.text, [span], self.context, words)[0] for span in spans]
        filled = self._fill(example, parts, label, count, None, rng)
        return [[filling for filling in each if filling.log_prob > -inf] for each in filled]

    @exclusive()
    def _fill(
        self,
        example: Example,
        parts: list[Window],
        label: str,
        count: int,
        sampling: Sampling | None,
        rng: Random,
    ) -> list[list[Filling]]:
        name = self.task.match(label, self.tuning.labels) if self.tuning else None
        shown_label = name or self.task.display_name(label)
        prompt = self.task.prompt(example, shown_label if self.use_label else None, self.template)
        # A fill may outgrow its span, but one that runs on is never part of a small edit.
        slack = 8 if sampling else 2
        requests = [
            Request(
                self.codec.source(prompt, part),
                [min(2 * len(self.codec.text(old)) + slack, 128) for old in part.masked],
            )
            for part in parts
        ]
        decode = partial(self._decode, count, sampling, rng)
        return self.batcher.map(decode, requests, lambda request: len(request.source))

    def _decode(
        self, count: int, sampling: Sampling | None, rng: Random, requests: list[Request]
    ) -> list[list[Filling]]:
        generator = torch.Generator().manual_seed(rng.getrandbits(63))
        drafts = Drafts(self.grammar, requests, count, sampling, generator)
        complete(self.model, drafts)
        fillings = [
            Filling(tuple(map(self.codec.decode, spans)), log_prob)
            for spans, log_prob in zip(drafts.spans, drafts.log_probs, strict=True)
        ]
        return [fillings[start : start + count] for start in range(0, len(fillings), count)]
