from mice_allennlp.editors.chat import ChatEditor
from mice_allennlp.editors.editor import Editor, Filling, RewriteRequest
from mice_allennlp.editors.ensemble import EnsembleEditor
from mice_allennlp.editors.masked_lm import MaskedLmEditor
from mice_allennlp.editors.negation import NegationEditor
from mice_allennlp.editors.rewrite import RewriteEditor
from mice_allennlp.editors.t5 import T5Editor

__all__ = [
    "ChatEditor",
    "Editor",
    "EnsembleEditor",
    "Filling",
    "MaskedLmEditor",
    "NegationEditor",
    "RewriteEditor",
    "RewriteRequest",
    "T5Editor",
]
