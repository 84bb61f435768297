"""AllenNLP's own pin of huggingface_hub has no folder for what is made from a model."""

from pathlib import Path

from huggingface_hub import constants


def cache_folder() -> Path:
    known = vars(constants)
    assets = known.get("HF_ASSETS_CACHE") or Path(known["hf_cache_home"], "assets")
    return Path(assets, "mice-allennlp")
