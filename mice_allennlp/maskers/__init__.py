from mice_allennlp.maskers.gradient import GradientMasker
from mice_allennlp.maskers.integrated_gradients import IntegratedGradientsMasker
from mice_allennlp.maskers.masker import Masker
from mice_allennlp.maskers.occlusion import OcclusionMasker
from mice_allennlp.maskers.random import RandomMasker

__all__ = [
    "GradientMasker",
    "IntegratedGradientsMasker",
    "Masker",
    "OcclusionMasker",
    "RandomMasker",
]
