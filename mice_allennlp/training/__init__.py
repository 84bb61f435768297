from mice_allennlp.training.editor_model import EditorModel
from mice_allennlp.training.infilling_reader import InfillingReader

__all__ = ["EditorModel", "InfillingReader"]
