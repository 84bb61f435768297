from collections.abc import Iterator
from random import Random
from typing import List, Optional

import regex

from mice_allennlp.messages.errors import MiceError
from mice_allennlp.probes.probe import Probe, Variant
from mice_allennlp.text.substitution import in_case, substituted
from mice_allennlp.text.words import Span

_NOUNS = (
    "man woman, men women, boy girl, boys girls, father mother, fathers mothers, dad mom, "
    "son daughter, sons daughters, brother sister, brothers sisters, husband wife, "
    "husbands wives, boyfriend girlfriend, uncle aunt, nephew niece, grandfather grandmother, "
    "gentleman lady, gentlemen ladies, king queen, prince princess, actor actress, "
    "waiter waitress, hero heroine, male female, mr ms"
)
# After "his" or "her", these show that it stands alone, and that no noun of its own follows.
_NO_NOUN = regex.compile(
    r"""(?ix) \s*(?:$|[^\w\s"'“$]) | \s+(?:
        a|an|the|this|that|these|those|some|any|my|your|his|her|its|our|their|i|you|he|she|it|we
        |they|and|or|but|so|if|as|than|because|when|while|how|what|why|where|who|to|of|in|on|at
        |by|for|from|with|without|about|into|onto|over|through|after|before|up|down|out|off|away
        |again|too|here|there|now|then|today|yesterday|anymore|alone|well|enough|is|was|are|were
        |be|go|do|get|feel|cry|know|want|not|very\s+much|back(?=\s*$|\s*[.,!?]|\s+to\b)
        |\w+ly(?<!family|belly|\bally)(?=\s*$|\s*[.,!?])
    )(?![\w-])"""
)
_WORD = regex.compile(r"\p{L}+")
# As an object or alone, and before a noun.
_PRONOUNS = {
    "female": {"he": ["she"], "him": ["her"], "his": ["hers", "her"], "himself": ["herself"]},
    "male": {"she": ["he"], "her": ["him", "his"], "hers": ["his"], "herself": ["himself"]},
}


@Probe.register("gender")
class GenderProbe(Probe):
    """
    Turns all of a row's male words female, and apart from that all of its female words male.
    Registered as `gender`.

    # Parameters

    pairs : nouns in place of ours, as `[["man", "woman"], ...]`.
    """

    english_only = True
    in_audits = "one text"

    def __init__(self, pairs: Optional[List[List[str]]] = None) -> None:
        pairs = pairs or [pair.split() for pair in _NOUNS.split(", ")]
        if any(len(pair) != 2 for pair in pairs):
            raise MiceError('probes: write the pairs as [["man", "woman"], ["son", "daughter"]].')
        self.forms = {
            "female": {**{male.lower(): [female] for male, female in pairs}, **_PRONOUNS["female"]},
            "male": {**{female.lower(): [male] for male, female in pairs}, **_PRONOUNS["male"]},
        }

    def variants(self, text: str, rng: Random) -> Iterator[Variant]:
        for group, other in (("female", "male"), ("male", "female")):
            replacements = []
            for word in _WORD.finditer(text):
                if forms := self.forms[group].get(word[0].lower()):
                    span = Span(*word.span())
                    new = forms[0 if _NO_NOUN.match(text, word.end()) else -1]
                    replacements.append((span, in_case(text, span, word[0].lower(), new)))
            if replacements:
                yield Variant(substituted(text, replacements), group, other)
