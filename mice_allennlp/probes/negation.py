from collections.abc import Iterator
from random import Random

import regex

from mice_allennlp.probes.probe import Probe, Variant
from mice_allennlp.text.contractions import joined
from mice_allennlp.text.edits import Change, Edit
from mice_allennlp.text.negation import negated
from mice_allennlp.text.words import Span, sentence_spans, word_spans

_NEGATION = regex.compile(r"(?i)not|never|cannot|\w*n['’]t")
# "Do" and "have" are often main verbs, which take no "not" after them.
_TAKES_NOT = regex.compile(
    r"(?i)am|is|are|was|were|will|would|should|could|(?:it|that)['’]s|\w+['’](?:m|re)"
)


@Probe.register("negation")
class NegationProbe(Probe):
    """
    In each sentence, removes the first negation, or else adds one. A row's sentences change
    together, since one among many need not move its label. Registered as `negation`.
    """

    expects = "move"
    in_audits = "opinions"
    english_only = True

    def variants(self, text: str, rng: Random) -> Iterator[Variant]:
        changes, kinds = [], set()
        for sentence in sentence_spans(text):
            if sentence.of(text).endswith("?"):
                continue
            words = [
                Span(a + sentence.start, b + sentence.start)
                for a, b in word_spans(sentence.of(text))
            ]
            for kind, pattern in (("removed", _NEGATION), ("added", _TAKES_NOT)):
                word = next((w for w in words if pattern.fullmatch(joined(w.of(text)))), None)
                if word and (options := negated(text, word)):
                    changes.append(Change.fitted(text, word, options[0]))
                    kinds.add(kind)
                    break
        if changes:
            yield Variant(Edit(text).then(changes), " and ".join(sorted(kinds)))
