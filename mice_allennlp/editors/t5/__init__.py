from mice_allennlp.editors.t5.editor import T5Editor

__all__ = ["T5Editor"]
