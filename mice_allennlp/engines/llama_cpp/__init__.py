from mice_allennlp.engines.llama_cpp.conversion import as_gguf, splitter
from mice_allennlp.engines.llama_cpp.engine import LlamaCppEngine

__all__ = ["LlamaCppEngine", "as_gguf", "splitter"]
