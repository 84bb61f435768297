"""A part's setting that is out of its range is named, before it can hang or crash a run."""

import pytest
from allennlp.data import DatasetReader
from allennlp.training.metrics import Metric

from mice_allennlp import MiceError
from mice_allennlp.classifiers import Classifier
from mice_allennlp.components import build
from mice_allennlp.editors import Editor
from mice_allennlp.maskers import Masker

# Each is refused before its path is read or its server is asked.
FUNCTION = {"type": "callable", "path": "tests.toys:counting"}
CHAT = {"type": "chat", "path": "x", "endpoint": "http://127.0.0.1:1/v1", "labels": ["a", "b"]}
READER = {"type": "mice_infilling", "classifier": FUNCTION, "data": "rows.jsonl"}
T5 = {"type": "t5", "path": "./none"}


@pytest.mark.parametrize(
    "base, config, name, value",
    [
        (Classifier, FUNCTION, "batch_size", 0),
        (Classifier, {"type": "huggingface", "path": "./none"}, "batch_size", -1),
        (Classifier, {"type": "huggingface", "path": "./none"}, "max_length", -1),
        (Classifier, {"type": "prompted", "path": "./none", "prompt": "{text}"}, "max_length", 0),
        (Classifier, CHAT, "max_tokens", 0),
        (Masker, {"type": "integrated_gradients"}, "steps", 0),
        (Masker, {"type": "occlusion"}, "max_calls", 3),
        (Editor, T5, "batch_size", 0),
        (Editor, T5, "context", -1),
        (Editor, T5, "top_p", 1.5),
        (Metric, {"type": "fluency", "path": "./none"}, "batch_size", 0),
        (DatasetReader, READER, "mask_share", [0.3]),
        (DatasetReader, READER, "mask_share", [20.0, 55.0]),
        (DatasetReader, READER, "validation_share", 1.0),
        (DatasetReader, READER, "masks_per_text", 0),
        (DatasetReader, READER, "max_texts", 0),
        (DatasetReader, READER, "excerpt_words", -1),
    ],
)
def test_a_value_out_of_range_is_named(base, config, name, value):
    with pytest.raises(MiceError) as refused:
        build(base, {**config, name: value}, "part", task=None)
    assert f".{name} is {value}. " in str(refused.value)
