from mice_allennlp.probes.cue.cue import Cue
from mice_allennlp.probes.cue.probe import CueProbe

__all__ = ["Cue", "CueProbe"]
