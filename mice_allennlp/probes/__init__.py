from mice_allennlp.probes.cue import CueProbe
from mice_allennlp.probes.gender import GenderProbe
from mice_allennlp.probes.negation import NegationProbe
from mice_allennlp.probes.numbers import NumbersProbe
from mice_allennlp.probes.probe import Probe, Variant
from mice_allennlp.probes.ratings import RatingsProbe
from mice_allennlp.probes.swap import NamesProbe, NationalityProbe, SwapProbe
from mice_allennlp.probes.typos import TyposProbe

__all__ = [
    "CueProbe",
    "GenderProbe",
    "NamesProbe",
    "NationalityProbe",
    "NegationProbe",
    "NumbersProbe",
    "Probe",
    "RatingsProbe",
    "SwapProbe",
    "TyposProbe",
    "Variant",
]
