from collections import defaultdict
from collections.abc import Iterator
from random import Random

import regex

from mice_allennlp.messages.errors import MiceError
from mice_allennlp.probes.probe import Probe, Variant
from mice_allennlp.probes.ratings import RATING
from mice_allennlp.text.substitution import substituted
from mice_allennlp.text.words import Span

_WHOLE_NUMBER = regex.compile(r"(?<![\w.,:/-])[1-9]\d{0,8}(?![\w/-]|[.,:]\d)")


@Probe.register("numbers")
class NumbersProbe(Probe):
    """
    Moves a whole number from 3 up, other than a rating, by one. Registered as `numbers`.

    # Parameters

    numbers : the most numbers of a row to try, drawn at random.
    """

    in_audits = "one text"

    def __init__(self, numbers: int = 20) -> None:
        if numbers < 1:
            raise MiceError(f"probes: numbers is {numbers}. Use 1 or more.")
        self.numbers = numbers

    def variants(self, text: str, rng: Random) -> Iterator[Variant]:
        ratings, found = [Span(*match.span()) for match in RATING.finditer(text)], defaultdict(list)
        for match in _WHOLE_NUMBER.finditer(text):
            # From 2, a step down would need the singular.
            if int(match[0]) > 2 and not any(map(Span(*match.span()).overlaps, ratings)):
                found[int(match[0])].append(Span(*match.span()))
        drawn = found if len(found) <= self.numbers else rng.sample([*found], self.numbers)
        for number in sorted(drawn, key=found.__getitem__):
            for group, new in (("larger", number + 1), ("smaller", number - 1)):
                yield Variant(
                    substituted(text, [(span, str(new)) for span in found[number]]), group
                )
