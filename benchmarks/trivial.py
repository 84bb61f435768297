"""A predictor and an editor that cost nothing, so that a benchmark sees the run's own machinery."""

import time

from mice_allennlp.editors import Editor, Filling


def predict(texts):
    return [[0.1, 0.9] if "good" in text else [0.9, 0.1] for text in texts]


def predict_slowly(texts):
    time.sleep(0.001)
    return predict(texts)


@Editor.register("trivial")
class TrivialEditor(Editor):
    def sample(self, example, mask, label, count, rng):
        return [
            Filling(tuple(f"bad {rng.randrange(100)}" for _ in mask), 0.0) for _ in range(count)
        ]
