"""The Stage 1 config of `allennlp mice`. `training_config/editor.libsonnet` calls it `small`."""

from typing import Any

from mice_allennlp.editors.t5 import DEFAULT_MODEL

_EXCERPT_WORDS = 40
# 250 steps, which two CPU cores take in about a quarter of an hour, with the rankings.
_MOST_TEXTS = 2000


def recipe(prompt_words: float) -> dict[str, Any]:
    """A long prompt, such as a question and its options, makes steps dearer, so it gets fewer."""
    texts = _MOST_TEXTS * min(1.0, (_EXCERPT_WORDS + 5) / (_EXCERPT_WORDS + prompt_words))
    return {
        "dataset_reader": {
            "type": "mice_infilling",
            "excerpt_words": _EXCERPT_WORDS,
            "mask_share": [0.03, 0.3],
            "masks_per_text": 2,
            "max_texts": max(100, int(round(texts, -2))),
            "max_validation_texts": 100,
        },
        "train_data_path": "train",
        "validation_data_path": "validation",
        "model": {
            "type": "mice_editor",
            "model_name": DEFAULT_MODEL,
            "dropout": 0,
            "train_embeddings": False,
        },
        "data_loader": {
            "quiet": True,
            "batch_sampler": {"type": "bucket", "sorting_keys": ["infill"], "batch_size": 16},
        },
        "trainer": {
            "num_epochs": 1,
            "optimizer": {"type": "adam", "lr": 1e-3},
            "learning_rate_scheduler": {"type": "slanted_triangular", "cut_frac": 0.05},
            "grad_norm": 1.0,
            "patience": 1,
            "validation_metric": "-loss",
            "checkpointer": {"keep_most_recent_by_count": 1, "save_every_num_seconds": 180},
        },
    }
