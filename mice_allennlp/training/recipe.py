"""
Stage 1's default config, `recipe.json`, which `training_config/editor.libsonnet` also imports.

It has short excerpts and small masks, which is what a search for small edits asks of an editor.
Its 250 steps take two CPU cores about a quarter of an hour, with the rankings.
"""

import json
from pathlib import Path

from mice_allennlp.components import Config

_SHORT_PROMPT_WORDS = 5


def recipe(prompt_words: float = 0) -> Config:
    """A long prompt, such as a question and its options, makes steps dearer, so it gets fewer."""
    config = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    reader = config["dataset_reader"]
    words = reader["excerpt_words"]
    share = min(1.0, (words + _SHORT_PROMPT_WORDS) / (words + prompt_words))
    reader["max_texts"] = max(100, int(round(reader["max_texts"] * share, -2)))
    return config
