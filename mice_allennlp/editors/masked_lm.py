import unicodedata
from collections.abc import Sequence
from math import exp, inf
from random import Random
from typing import Dict, Optional

import numpy as np
from scipy.special import log_softmax

from mice_allennlp.editors.editor import Editor, Filling
from mice_allennlp.engines.loaded_models import LoadedModels
from mice_allennlp.engines.masked_language_model import DEFAULT_MASKED_MODEL, MaskedLanguageModel
from mice_allennlp.labels.multi_label import opposite
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.tasks import Example
from mice_allennlp.text.words import Span, word_spans

_SAMPLED_FROM = 30
# One word in the place of more seldom leaves a sentence.
_LONGEST_SPAN = 2
# Guidance may favour only words within this many nats of the likeliest, and those that go
# without it start this far behind.
_PLAUSIBLE, _UNGUIDED = 7.0, 2.0


@Editor.register("masked_lm")
class MaskedLmEditor(Editor):
    """
    A masked language model, which puts one word in the place of a span. Registered as `masked_lm`.

    It needs no tuning. As in classifier-free guidance, it reads a text after "Very positive." and
    after "Very negative.", and favours the words that the label to reach has made likelier.

    # Parameters

    path : the model's name or folder.
    context : the most words shown on either side of a span.
    guidance : the weight of the label. At 0 it is not read, nor is it in a pair or a passage.
    """

    def __init__(
        self,
        path: str = DEFAULT_MASKED_MODEL,
        context: int = 20,
        guidance: float = 3.0,
        label_words: Optional[Dict[str, str]] = None,
        cuda_device: int = -1,
        loaded_models: Optional[LoadedModels] = None,
    ) -> None:
        if context < 1 or guidance < 0:
            raise MiceError("editor.context must be 1 or more, and editor.guidance 0 or more.")
        self.model = (loaded_models or LoadedModels()).get(MaskedLanguageModel, path, cuda_device)
        self.context, self.guidance, self.label_words = context, guidance, label_words or {}

    def sample(
        self, example: Example, mask: Sequence[Span], label: str, count: int, rng: Random
    ) -> list[Filling]:
        draws = [
            rng.choices(each, [exp(filling.log_prob) for filling in each], k=count)
            for each in self._likeliest(example, mask, label, _SAMPLED_FROM)
        ]
        return [Filling.joined(draw) for draw in zip(*draws, strict=True)]

    def suggest(
        self, example: Example, spans: Sequence[Span], label: str, count: int, rng: Random
    ) -> list[list[Filling]]:
        text = example.text
        short = [span for span in spans if len(word_spans(span.of(text))) <= _LONGEST_SPAN]
        found = dict(zip(short, self._likeliest(example, short, label, count), strict=True))
        return [found.get(span, [Filling((span.of(text),), 0.0)]) for span in spans]

    def _likeliest(
        self, example: Example, spans: Sequence[Span], label: str, count: int
    ) -> list[list[Filling]]:
        """`count` words with guidance, and as many without."""
        text, primes = example.text, self._primes(example, label)
        # A multilingual model also offers words of languages that the text is not in.
        places, scripts = word_spans(text), _scripts(text) | {"DIGIT"}
        windows = [self._window(text, places, span, prime) for span in spans for prime in primes]
        scored = self.model.at_mask(windows)
        # The label's own name is an echo of the prime, and no reason for the label.
        echo = self.label_words[label].casefold() if len(primes) > 1 else "\0"
        found = []
        for number, span in enumerate(spans):
            toward, *other = scored[number * len(primes) : (number + 1) * len(primes)]
            spaced = (primes[0] + text[: span.start])[-1:].isspace()
            words = self.model.likeliest(toward - _UNGUIDED * len(other), count, spaced)
            for against in other:
                guided = toward + self.guidance * (toward - against)
                guided = np.where(toward < toward.max() - _PLAUSIBLE, -inf, guided)
                # At this temperature it spreads about as widely as the model does.
                guided = log_softmax(guided / (1 + self.guidance / 3))
                words |= self.model.likeliest(guided, count, spaced)
            fills = [
                Filling((_in_the_case_of(span.of(text), word),), score)
                for word, score in words.items()
                if not word.casefold().startswith(echo) and _scripts(word) <= scripts
            ]
            found.append(sorted(fills, key=lambda f: -f.log_prob) or [Filling((span.of(text),), 0)])
        return found

    def _primes(self, example: Example, label: str) -> list[str]:
        """What goes before the text: toward the label, and against it."""
        if not (self.guidance and label in self.label_words and len(example.inputs) == 1):
            return [""]
        others = [words for each, words in self.label_words.items() if each != label]
        if (rival := opposite(label, example.labels)) in self.label_words and rival != label:
            others = [self.label_words[rival]]
        against = f"Very {others[0]}. " if len(others) == 1 else "Very well. "
        return [f"Very {self.label_words[label]}. ", against]

    def _window(self, text: str, words: list[Span], span: Span, prime: str) -> tuple[str, Span]:
        before = [word for word in words if word.end <= span.start][-self.context :]
        after = [word for word in words if word.start >= span.end][: self.context]
        start, end = [*before, span][0].start, [span, *after][-1].end
        shift = len(prime) - start
        return prime + text[start:end], Span(span.start + shift, span.end + shift)


def _scripts(text: str) -> set[str]:
    return {unicodedata.name(letter, "?").split()[0] for letter in set(text) if letter.isalnum()}


def _in_the_case_of(old: str, new: str) -> str:
    if old.isupper() and len(old) > 1:
        return new.upper()
    return new[:1].upper() + new[1:] if old[:1].isupper() and old != "I" else new
