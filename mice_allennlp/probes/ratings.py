from collections.abc import Iterator
from random import Random

import regex

from mice_allennlp.probes.probe import Probe, Variant
from mice_allennlp.text.substitution import substituted
from mice_allennlp.text.words import Span

RATING = regex.compile(
    r"(?i)(?<![\w./])(\d{1,3}(?:\.\d)?)"
    r"(?: ?(?:/|(?:stars? )?out of) ?(5|10|100)(?![\w/])|[ -]stars?\b)"
)


def high_and_low(text: str) -> Iterator[tuple[str, regex.Match, int]]:
    """Each rating that is `high` or `low`, with the top of its scale."""
    for match in RATING.finditer(text):
        score = float(match[1])
        top = int(match[2] or (5 if score <= 5 else 10))
        if 0.7 <= score / top <= 1 or score / top <= 0.4:
            yield "high" if score / top >= 0.7 else "low", match, top


@Probe.register("ratings")
class RatingsProbe(Probe):
    """Turns a row's high ratings low, and its low ones high. Registered as `ratings`."""

    expects = "move"
    in_audits = "opinions"

    def variants(self, text: str, rng: Random) -> Iterator[Variant]:
        for old, new in (("high", "low"), ("low", "high")):
            changed = [
                (Span(*match.span(1)), str(top if new == "high" else max(2, top // 5)))
                for level, match, top in high_and_low(text)
                if level == old
            ]
            if changed:
                yield Variant(substituted(text, changed), new, old)
