import re
from collections.abc import Sequence
from random import Random
from typing import Optional

from mice_allennlp.editors.editor import Editor, Filling
from mice_allennlp.editors.t5.checkpoint import PUBLISHED_BASE, Checkpoint
from mice_allennlp.editors.t5.decoding import Decoder, Request, sampled
from mice_allennlp.editors.t5.windows import Window, windows
from mice_allennlp.engines.batching import Batcher
from mice_allennlp.engines.devices import exclusive, placed
from mice_allennlp.labels.multi_label import Switch
from mice_allennlp.messages.advice import either, option
from mice_allennlp.messages.errors import MiceError, at, quoted
from mice_allennlp.messages.ranges import require_at_least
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
        require_at_least(1, "editor", top_k=top_k, batch_size=batch_size)
        require_at_least(0, "editor", context=context)
        if not 0 < top_p <= 1:
            raise MiceError(f"editor.top_p is {top_p}. Use a value above 0, and at most 1.")
        checkpoint = Checkpoint.load(path, base_model)
        self.task, self.tuning, self.codec = task, checkpoint.tuning, checkpoint.codec
        with at(path):
            self._check_fit()
        tuned_with_label = self.tuning is None or "{label}" in self.tuning.prompt
        self.use_label = tuned_with_label if use_label is None else use_label
        self.template = self.tuning.prompt if self.tuning and tuned_with_label else None
        self.is_tuned = self.tuning is not None or path.endswith(".pth")
        self.top_k, self.top_p, self.context = top_k, top_p, context
        self.batcher = Batcher(batch_size)
        self.model = (
            placed(checkpoint.model, "The editor", cuda_device).eval().requires_grad_(False)
        )
        self.decoder = Decoder(self.model, self.codec)

    def _check_fit(self) -> None:
        if self.tuning is None:
            return
        if self.tuning.task != self.task.kind:
            raise MiceError(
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
        filled = self._fill(example, parts, label, count, rng)
        return [Filling.joined(draw) for draw in zip(*filled, strict=True)]

    def suggest(
        self, example: Example, spans: Sequence[Span], label: str, count: int, rng: Random
    ) -> list[list[Filling]]:
        words = word_spans(example.text)
        parts = [windows(example.text, [span], self.context, words)[0] for span in spans]
        return self._fill(example, parts, label, count, None)

    @exclusive()
    def _fill(
        self, example: Example, parts: list[Window], label: str, count: int, rng: Random | None
    ) -> list[list[Filling]]:
        """With `rng`, the fills are samples. Without, they are the likeliest."""
        name = self.task.match(label, self.tuning.labels) if self.tuning else None
        name = name or self.task.display_name(label)
        prompt = self.task.prompt(example, name if self.use_label else None, self.template)

        def request(part: Window) -> Request:
            # A fill may outgrow its span, but one that runs on is never part of a small edit.
            limits = (2 * len(self.codec.text(old)) + (8 if rng else 2) for old in part.masked)
            return Request(self.codec.source(prompt, part), [min(each, 128) for each in limits])

        def decode(batch: list[Request]) -> list[list[Filling]]:
            draw = sampled(self.top_k, self.top_p, rng.getrandbits(63)) if rng else None
            return self.decoder.fill(batch, count, draw)

        filled = self.batcher.map(decode, [*map(request, parts)], lambda each: len(each.source))
        if rng and self.is_tuned:  # As the paper samples.
            return filled
        echo = _echo_pattern(self.template or self.task.template, name)
        return [
            [_without(echo, filling, part.masked) for filling in fillings]
            for part, fillings in zip(parts, filled, strict=True)
        ]


def _echo_pattern(template: str, label: str) -> re.Pattern[str]:
    """What a model copies from its prompt: the label's name, and the template's own words."""
    words = re.findall(r"\w{4,}", re.sub(r"\{.*?\}", " ", template))
    echoes = [re.escape(Switch.named(label).label), *(rf"{word}\d*" for word in words)]
    return re.compile(rf"(?i)(?<!\w)(?:{'|'.join(echoes)})(?!\w)|:")


def _without(echo: re.Pattern[str], filling: Filling, masked: list[str]) -> Filling:
    """A span keeps its old text if the new one has an echo."""
    pairs = zip(masked, filling.texts, strict=True)
    return filling._replace(texts=tuple(old if echo.search(new) else new for old, new in pairs))
