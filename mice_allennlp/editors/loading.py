"""Which kind of editor a name or a folder holds."""

from collections.abc import Mapping
from typing import Any

from transformers import MODEL_FOR_MASKED_LM_MAPPING

from mice_allennlp.editors.rewrite.notes import Notes, notes_file
from mice_allennlp.engines.loading import is_gguf
from mice_allennlp.engines.pretrained import load_config, saved_config
from mice_allennlp.files.archives import is_archive


def with_kind(config: Mapping[str, Any]) -> dict[str, Any]:
    """`config` has a path. Stage 1's notes stand for themselves and the model that wrote them."""
    if "type" not in config and (file := notes_file(str(config["path"]))):
        config = {**config, "type": "rewrite", "path": Notes.read(file).model, "notes": str(file)}
    return {**config, "type": config.get("type") or _kind(str(config["path"]), config)}


def _kind(path: str, config: Mapping[str, Any]) -> str:
    if config.get("endpoint") or is_gguf(path):
        return "rewrite"
    if path.endswith(".pth") or is_archive(path):
        return "t5"
    # By the file itself, since an old transformers knows no newer model.
    classes = saved_config(path, "editor").get("architectures") or []
    if any(name.endswith("ForCausalLM") for name in classes):
        return "rewrite"
    found = load_config(path, "editor")
    is_masked = type(found) in MODEL_FOR_MASKED_LM_MAPPING and not found.is_encoder_decoder
    return "masked_lm" if is_masked else "t5"
