from mice_allennlp.refitters.archive import ArchiveRefitter
from mice_allennlp.refitters.function import FunctionRefitter
from mice_allennlp.refitters.hugging_face import HuggingFaceRefitter
from mice_allennlp.refitters.refitter import Original, Refitter
from mice_allennlp.refitters.scikit_learn import SklearnRefitter

__all__ = [
    "ArchiveRefitter",
    "FunctionRefitter",
    "HuggingFaceRefitter",
    "Original",
    "Refitter",
    "SklearnRefitter",
]
