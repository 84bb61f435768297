"""AllenNLP's own pin of tokenizers cannot read today's `tokenizer.json`."""

from typing import Any


def for_any_version(tokenizer: dict[str, Any]) -> dict[str, Any]:
    """Less its post-processor, which only adds what a chat template writes anyway."""
    model = dict(tokenizer["model"])
    if "merges" in model:
        model["merges"] = [m if isinstance(m, str) else " ".join(m) for m in model["merges"]]
    return {**tokenizer, "model": model, "post_processor": None}
