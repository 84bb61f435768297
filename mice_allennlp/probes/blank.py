from collections.abc import Iterator
from random import Random

from mice_allennlp.probes.probe import Probe, Variant
from mice_allennlp.text.edits import Change, Edit

# Many models fail on an empty text.
BLANK = "."


@Probe.register("blank")
class BlankProbe(Probe):
    """
    Takes the whole text out. If the label of a pair or a question stays, the model has answered
    from its other inputs alone. Registered as `blank`.
    """

    expects = "move"

    def variants(self, text: str, rng: Random) -> Iterator[Variant]:
        yield Variant(blanked(text), "blank")


def blanked(text: str) -> Edit:
    return Edit(text, (Change(0, len(text), BLANK),))
