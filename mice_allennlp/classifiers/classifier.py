from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from allennlp.common import Registrable

from mice_allennlp.classifiers.heads import Head
from mice_allennlp.engines.batching import Batcher
from mice_allennlp.labels.multi_label import off
from mice_allennlp.messages.advice import option
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.messages.ranges import require_at_least
from mice_allennlp.tasks import Example
from mice_allennlp.tasks.multiple_choice import OPTION_KEYS
from mice_allennlp.text.words import Span

PROBE_TEXT = "This is a short text to try the model with."


def probe_value(key: str) -> Any:
    """What a made-up row holds under `key`."""
    return ["this one", "that one", "another"] if key in OPTION_KEYS else PROBE_TEXT


class Signature(NamedTuple):
    """What a model takes and gives: the defaults of its `Task`."""

    task: str
    keys: list[str]
    labels: list[str]

    @classmethod
    def of(cls, keys: list[str], labels: list[str]) -> "Signature":
        """For one text, two texts, or texts and a list of options."""
        if any(key in OPTION_KEYS for key in keys):
            return cls("multiple_choice", keys, [])
        return cls("classification" if len(keys) == 1 else "text_pair", keys, labels)


class Target(NamedTuple):
    """The score to attribute: the logit of `label`, less that of `against` if there is one."""

    label: str
    against: str | None = None

    def weights(self, labels: Sequence[str]) -> np.ndarray:
        def weight(label: str | None) -> np.ndarray:
            if label in labels:
                return np.array([name == label for name in labels], "f")
            return -np.array([off(name) == label for name in labels], "f")

        return weight(self.label) - weight(self.against)


@dataclass(frozen=True)
class Gradients:
    """A target's gradient at each token of the editable text, and the logits of that pass."""

    spans: list[Span]
    embeddings: np.ndarray  # (tokens, width)
    gradients: np.ndarray  # (tokens, width)
    logits: np.ndarray  # (labels,)

    def tokens_in(self, spans: Sequence[Span]) -> np.ndarray:
        """Which tokens each span overlaps. Shape: (spans, tokens)."""
        ours, theirs = (np.array(s, dtype=int).reshape(-1, 2) for s in (self.spans, spans))
        return (ours[:, 0] < theirs[:, 1:]) & (theirs[:, :1] < ours[:, 1])


class OwnAnswer(NamedTuple):
    """Whatever the user's own call tells of one text."""

    label: str | None = None
    probs: Mapping[str, float] = {}
    value: float | None = None


class Classifier(Registrable):
    """
    The model being explained. A subclass needs only `signature` and `logits`.

    # Parameters

    batch_size : the most texts scored at once.
    """

    has_gradients = False
    has_probabilities = True  # If not, its scores say only which label it gives.
    may_abstain = False  # If so, a row of NaN means that it gave no label for that text.
    reads_label_names = False  # If so, an edit may not write one into the text.
    screening = True  # Whether the search may use a `stand_in`.
    output_head = Head([])
    takes_any_rows = False  # If so, a batch need not be variants of one row.
    # The user's object, called as the user calls it, where `logits` goes by way of its parts.
    own_call: Callable[[Example], OwnAnswer] | None = None
    own_call_is_stock = False  # Whether that call runs none of the user's code.

    def __init__(self, batch_size: int = 8) -> None:
        require_at_least(1, "classifier", batch_size=batch_size)
        self.batcher = Batcher(batch_size)

    def signature(self, row_keys: Collection[str]) -> Signature:
        """The model's task, inputs and labels. `row_keys` help where it takes several shapes."""
        raise NotImplementedError

    def task_settings(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Those that follow from the user's own, and take their place."""
        return {}

    def logits(self, examples: Sequence[Example]) -> np.ndarray:
        """Logits or log-probabilities, for variants of one row. Shape: (examples, labels)."""
        raise NotImplementedError

    def answers(self, examples: Sequence[Example]) -> tuple[np.ndarray, np.ndarray | None]:
        """
        The logits; and, in the same shape, whether the model gives each label. That is `None`
        unless the model has a rule of its own for choosing, such as a tuned threshold.
        """
        return self.logits(examples), None

    def stand_in(self) -> "Classifier":
        """What a search scores its candidates with. No answer that is reported comes from it."""
        return self

    def gradients(self, example: Example, target: Target, scale: float = 1.0) -> Gradients:
        """The gradient of `target` at the editable text's embeddings, multiplied by `scale`."""
        raise MiceError(
            f"this predictor has no gradients. Pass {option('masker.type', 'occlusion')}."
        )

    def read_span(self, example: Example) -> Span:
        """The part of the editable text that the model reads."""
        return Span(0, len(example.text))
