from collections.abc import Sequence
from functools import partial
from itertools import islice
from math import inf
from random import Random
from typing import Optional

import torch

from mice_allennlp.common.advice import either, option
from mice_allennlp.common.errors import MiceError, at, quoted
from mice_allennlp.common.interleaving import shared
from mice_allennlp.editors.editor import Editor, Filling, TunedForAnotherTask
from mice_allennlp.editors.t5.checkpoint import PUBLISHED_BASE, Checkpoint
from mice_allennlp.editors.t5.fast_decoder import FastDecoder
from mice_allennlp.editors.t5.generate_decoder import GenerateDecoder
from mice_allennlp.editors.t5.grammar import Drafts, Grammar, Request, Sampling
from mice_allennlp.editors.t5.windows import Window, windows
from mice_allennlp.nn.batching import Batcher
from mice_allennlp.nn.devices import torch_device
from mice_allennlp.nn.quantization import TYPICAL_TEXT
from mice_allennlp.tasks import Example, Prompt, Task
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
    decoder : `fast` (int8 on a CPU, bfloat16 on a GPU), `fast_float32`, or `generate`, which
        models other than T5 and Flan-T5 always use.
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
        decoder: str = "fast",
        base_model: str = PUBLISHED_BASE,
        batch_size: int = 16,
        cuda_device: int = -1,
    ) -> None:
        if decoder not in ("fast", "fast_float32", "generate"):
            raise MiceError(
                f'editor.decoder is "{decoder}". Use "fast", "fast_float32" or "generate".'
            )
        if top_k < 1 or not 0 < top_p <= 1:
            raise MiceError("editor.top_k must be 1 or more, and editor.top_p above 0, at most 1.")
        checkpoint = Checkpoint.load(path, base_model)
        self.task, self.tuning, self.codec = task, checkpoint.tuning, checkpoint.codec
        with at(path):
            self._check_fit()
        tuned_with_label = self.tuning is None or "{label}" in self.tuning.prompt
        self.use_label = tuned_with_label if use_label is None else use_label
        self.heeds_label = self.tuning is not None or path.endswith(".pth")
        self.template = self.tuning.prompt if self.tuning and tuned_with_label else None
        self.sampling, self.context = Sampling(top_k, top_p), context
        self.batcher = Batcher(batch_size)
        model = checkpoint.model.to(torch_device(cuda_device)).eval().requires_grad_(False)
        self.grammar = Grammar(self.codec, model.config.vocab_size, model.device)
        self.decoder = (
            GenerateDecoder(model)
            if decoder == "generate" or model.config.model_type != "t5"
            else FastDecoder(model, decoder == "fast", self._typical_source())
        )
        self._is_int8 = isinstance(self.decoder, FastDecoder) and self.decoder.is_int8

    def _typical_source(self) -> list[int]:
        start, middle, end = TYPICAL_TEXT.partition("slow")
        window = Window([start, *end.split("loved")], [middle, "loved"])
        return self.codec.source(Prompt("label: other. input: ", ""), window)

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

        def decode(batch: list[Request]) -> list[list[Filling]]:
            work, own = partial(self._decode, count, sampling), [(batch, rng.getrandbits(63))]
            # In int8, padding to another row's prompts would change this row's fills.
            return (work(own) if self._is_int8 else shared((self, count, sampling), work, own))[0]

        return self.batcher.map(decode, requests, lambda request: len(request.source))

    def _decode(
        self, count: int, sampling: Sampling | None, batches: list[tuple[list[Request], int]]
    ) -> list[list[list[Filling]]]:
        """Each batch is one row's, with the seed of its samples."""
        requests = []
        for batch, seed in batches:
            generator = torch.Generator(self.grammar.closers.device).manual_seed(seed)
            requests += [request._replace(generator=generator) for request in batch]
        drafts = Drafts(self.grammar, requests, count, sampling)
        self.decoder.complete(drafts)
        fillings = (
            Filling(tuple(map(self.codec.decode, spans)), log_prob)
            for spans, log_prob in zip(drafts.spans, drafts.log_probs, strict=True)
        )
        return [[list(islice(fillings, count)) for _ in batch] for batch, _ in batches]
