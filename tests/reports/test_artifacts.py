import json
from random import Random

import pytest

from mice_allennlp.reports.artifacts import Artifacts, Thresholds
from tests import archives, toys
from tests.reports.records import flip, write_run

FILLER = " so" * 58


def found(tmp_path, records, *thresholds):
    write_run(tmp_path, records)
    return Artifacts(records, Thresholds(*thresholds)).by_label()


def test_ratios_are_the_papers_and_ratings_stay_whole(tmp_path):
    records = [
        *(flip("Good 7/10" + FILLER, "Good 4/10" + FILLER) for _ in range(9)),
        flip("Good 7/10" + FILLER, "so 7/10" + FILLER),
        flip("Good 7/10" + FILLER, "Bad"),  # too large to count
        flip("Good 4/10" + FILLER, "Fine 4/10" + FILLER, status="not_flipped"),
    ]
    (negative,) = found(tmp_path, records).values()
    rating, good = negative["removed"]
    # Of 720 words, 11 are "7/10" and 12 are "good". Of 10 removals, 9 and 1.
    assert (rating["word"], rating["count"], rating["few_edits"]) == ("7/10", 9, False)
    assert rating["ratio"] == pytest.approx((9 / 10) / (11 / 720))
    assert (good["word"], good["ratio"], good["few_edits"]) == ("good", pytest.approx(6), True)
    assert negative["replacements"][0] == {"old": "7/10", "new": "4/10", "count": 9, "edits": 9}
    assert negative["inserted"] == []  # "4/10" is seen once, and "so" is no rarer than inserted.
    assert found(tmp_path, records, 0.05, 1)["negative"]["inserted"][0]["word"] == "4/10"
    assert found(tmp_path, records, 1.0, 10)["negative"]["edits"] == 11


def test_a_planted_cue_comes_out_first(mice, allennlp, tmp_path):
    def rows(count, seed):
        rng = Random(seed)
        for row in toys.reviews(count, seed, clauses=5):
            cue = "zorp" if row["label"] == "positive" else rng.choice(toys.NEUTRAL)
            yield {**row, "text": row["text"].replace(toys.DECISIVE[row["label"]], cue)}

    model = {
        "type": "basic_classifier",
        "text_field_embedder": {"token_embedders": archives.WORD_VECTORS},
        "seq2vec_encoder": archives.BAG,
    }
    reader = {"type": "text_classification_json"}
    predictor = archives.train_on(tmp_path / "model", list(rows(256, 0)), reader, model)
    data = toys.write_rows(tmp_path / "rows.jsonl", list(rows(30, 1)))
    mice(data, "--contrast-label", "negative", predictor=predictor)
    tables = json.loads((tmp_path / "run/artifacts.json").read_text())["labels"]["negative"]
    assert tables["removed"][0]["word"] == "zorp"
