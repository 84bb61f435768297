from collections.abc import Iterator
from random import Random

from mice_allennlp.findings.cues import PUT_IN, TAKEN_OUT
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.probes.cue.cue import Cue
from mice_allennlp.probes.probe import Probe, Variant


@Probe.register("cue")
class CueProbe(Probe):
    """
    Takes a cue out of the rows that have it, and puts it into the others. Registered as `cue`.

    # Parameters

    text : a word or a phrase; a family of them, as `Paris | Lisbon`; or a pattern as an audit names
        it, such as `header lines`, which is only taken out.
    """

    def __init__(self, text: str) -> None:
        if not text.strip():
            raise MiceError("a cue is empty. Give a word or a phrase.")
        self.cue = Cue(text.strip())

    def variants(self, text: str, rng: Random) -> Iterator[Variant]:
        for group, edit in ((TAKEN_OUT, self.cue.taken_out(text)), (PUT_IN, self.cue.put_in(text))):
            if edit:
                yield Variant(edit, group, self.cue.text)
