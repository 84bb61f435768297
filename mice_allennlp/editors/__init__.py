from mice_allennlp.editors.editor import Editor, Filling
from mice_allennlp.editors.t5 import T5Editor

__all__ = ["Editor", "Filling", "T5Editor"]
