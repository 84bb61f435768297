from mice_allennlp.engines.local.conversion import can_convert, converted, fetched
from mice_allennlp.engines.local.engine import OpenVinoEngine

__all__ = ["OpenVinoEngine", "can_convert", "converted", "fetched"]
