from mice_allennlp.engines.llama_cpp.conversion import as_gguf, fits
from mice_allennlp.engines.llama_cpp.engine import LlamaCppEngine

__all__ = ["LlamaCppEngine", "as_gguf", "fits"]
