from mice_allennlp.probes.cue.cue import Cue
from mice_allennlp.probes.cue.probe import PUT_IN, TAKEN_OUT, CueProbe

__all__ = ["PUT_IN", "TAKEN_OUT", "Cue", "CueProbe"]
