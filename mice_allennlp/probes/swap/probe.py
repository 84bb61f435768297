from collections import defaultdict
from collections.abc import Iterator
from random import Random
from typing import Dict, List, Optional
from unicodedata import normalize

import regex

from mice_allennlp.messages.errors import MiceError
from mice_allennlp.probes.probe import Probe, Variant
from mice_allennlp.probes.swap.groups import checked, read_groups
from mice_allennlp.text.contractions import phrase_pattern
from mice_allennlp.text.protection import WORD_EDGE
from mice_allennlp.text.substitution import in_case, substituted
from mice_allennlp.text.words import Span


@Probe.register("swap")
class SwapProbe(Probe):
    """
    Swaps a word, wherever a row has it, for each member of the other groups. Registered as `swap`.
    Words match whole and in any case, but for initials such as "US".

    # Parameters

    path, groups : a file of groups, or the groups themselves.
    expects : whether the label should `stay` or `move`.
    aligned : whether a word is swapped only for those at its own place in the other lists.
    """

    def __init__(
        self,
        path: Optional[str] = None,
        groups: Optional[Dict[str, List[str]]] = None,
        expects: str = "stay",
        aligned: bool = False,
    ) -> None:
        if (path is None) == (groups is None) or expects not in ("stay", "move"):
            raise MiceError('a swap needs either a path or groups, and expects "stay" or "move".')
        self.groups = checked(groups) if path is None else read_groups(path)
        self.expects, self.aligned = expects, aligned
        members = [
            (word, name, i) for name, words in self.groups.items() for i, word in enumerate(words)
        ]
        self._members = sorted(members, key=lambda member: -len(member[0]))
        self._pattern = regex.compile(
            WORD_EDGE
            + f"(?:{'|'.join(f'({_pattern(word)})' for word, *_ in self._members)})"
            + WORD_EDGE
            + r"(?i:(?! *n? ?['’] ?t\b))"  # "Don" is no word of "don't", nor "was" of "was n't".
        )

    def variants(self, text: str, rng: Random) -> Iterator[Variant]:
        found = defaultdict(list)
        for match in self._pattern.finditer(text):
            found[self._members[match.lastindex - 1]].append(Span(*match.span()))
        for (old, home, place), spans in found.items():
            for group, words in self.groups.items():
                others = words[place : place + 1] if self.aligned else words
                for new in others if group != home else ():
                    edit = substituted(text, [(s, in_case(text, s, old, new)) for s in spans])
                    yield Variant(edit, group, home)


def _pattern(word: str) -> str:
    forms = dict.fromkeys([word, normalize("NFD", word)])  # An accent may be a character apart.
    spelled = "|".join(map(phrase_pattern, forms))
    return spelled if word.isupper() and len(word) <= 4 else f"(?i:{spelled})"
