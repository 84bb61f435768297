from collections.abc import Iterator
from random import Random

import regex

from mice_allennlp.messages.errors import MiceError
from mice_allennlp.probes.probe import Probe, Variant
from mice_allennlp.text.edits import Change, Edit
from mice_allennlp.text.words import UNSPACED, word_spans


@Probe.register("typos")
class TyposProbe(Probe):
    """
    Swaps, drops and doubles a letter inside a word of four or more. Registered as `typos`.

    # Parameters

    words : the most words of a row to try, drawn at random.
    """

    in_audits = "any"

    def __init__(self, words: int = 10) -> None:
        if words < 1:
            raise MiceError(f"probes: words is {words}. Use 1 or more.")
        self.words = words

    def variants(self, text: str, rng: Random) -> Iterator[Variant]:
        spans = [s for s in word_spans(text) if regex.fullmatch(r"\p{L}{4,}", s.of(text))]
        spans = [span for span in spans if not UNSPACED.search(span.of(text))]
        for span in sorted(rng.sample(spans, min(self.words, len(spans)))):
            word = span.of(text)
            i = rng.randrange(1, len(word) - 2)
            typed = {
                "swapped letters": word[:i] + word[i + 1] + word[i] + word[i + 2 :],
                "dropped letter": word[:i] + word[i + 1 :],
                "doubled letter": word[: i + 1] + word[i:],
            }
            for group, new in typed.items():
                if new != word:
                    yield Variant(Edit(text, (Change(*span, new),)), group)
