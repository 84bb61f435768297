from mice_allennlp.engines.open_vino.conversion import as_openvino
from mice_allennlp.engines.open_vino.engine import OpenVinoEngine

__all__ = ["OpenVinoEngine", "as_openvino"]
