from mice_allennlp.editors.editor import Editor, Filling, RewriteRequest
from mice_allennlp.editors.masked_lm import MaskedLmEditor
from mice_allennlp.editors.rewrite import RewriteEditor
from mice_allennlp.editors.t5 import T5Editor

__all__ = ["Editor", "Filling", "MaskedLmEditor", "RewriteEditor", "RewriteRequest", "T5Editor"]
