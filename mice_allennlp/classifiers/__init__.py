from mice_allennlp.classifiers.allennlp import AllenNlpClassifier
from mice_allennlp.classifiers.chat import ChatClassifier
from mice_allennlp.classifiers.classifier import Classifier, Gradients, Signature, Target
from mice_allennlp.classifiers.function import CallableClassifier
from mice_allennlp.classifiers.huggingface import (
    HuggingFaceClassifier,
    PromptedClassifier,
    ZeroShotClassifier,
)
from mice_allennlp.classifiers.scikit_learn import SklearnClassifier
from mice_allennlp.classifiers.scorer import BudgetSpent, Scorer
from mice_allennlp.classifiers.setfit import SetFitClassifier

__all__ = [
    "AllenNlpClassifier",
    "BudgetSpent",
    "CallableClassifier",
    "ChatClassifier",
    "Classifier",
    "Gradients",
    "HuggingFaceClassifier",
    "PromptedClassifier",
    "Scorer",
    "SetFitClassifier",
    "Signature",
    "SklearnClassifier",
    "Target",
    "ZeroShotClassifier",
]
