"""Rows from Python, and texts that the predictor does not get."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mice_allennlp import Explainer, MiceError, probe
from tests import toys

TOY = {"editor.type": "toy", "language_model": None, "judges": []}
FIRST, SECOND = "the plot was long.", "the cast was great."


@pytest.mark.parametrize("keys", [("premise", "hypothesis"), ("question", "sentence")])
def test_a_pair_reaches_a_hugging_face_model_whole(bert, mice, tmp_path, keys):
    row = dict(zip(keys, (FIRST, SECOND), strict=True))
    explainer = Explainer.load(bert, overrides=TOY)
    found = explainer.explain(row)
    assert (found.context, found.original) == ({keys[0]: FIRST}, SECOND)
    pair, single = explainer.score([row, SECOND])
    assert pair == pytest.approx(found.original_probs) and pair != single
    assert mice(toys.write_rows(tmp_path / "rows.jsonl", [row])).status == 0
    assert toys.read_rows(Path("run/edits.jsonl"))[0]["context"] == found.context


def test_a_second_text_that_is_not_read_gets_one_notice(mice, counting_explainer, tmp_path, caplog):
    rows = [{"title": FIRST, "text": SECOND, "source": "web"}] * 2
    explainer = counting_explainer()
    explainer.score(rows)
    for said in (caplog.text, mice(toys.write_rows(tmp_path / "rows.jsonl", rows)).err):
        assert said.count("does not get the text under") == 1 and '"title"' in said


def test_a_data_frames_rows_are_rows(counting_explainer):
    frame = pd.DataFrame({"text": [SECOND, None], "label": [None, "negative"], "id": [7, 8]})
    explainer = counting_explainer()
    for row in (frame.iloc[0], next(frame.itertuples())):
        found = explainer.explain(row)
        assert found.flipped and found.gold_label is None and json.loads(found.to_json())["id"] == 7
    assert explainer.explain(frame.iloc[1]).message == "the text is empty."
    assert len(explainer.score(frame)) == 2


@pytest.mark.parametrize("row", [[SECOND], (FIRST, SECOND), 3, None, np.array([SECOND])])
def test_what_is_no_row_is_named(counting_explainer, row):
    with pytest.raises(MiceError, match="row is a .*Give one text"):
        counting_explainer().explain(row)


@pytest.mark.parametrize(
    "row, fix",
    [
        ({"review": SECOND}, 'field="review"'),
        ({"text": SECOND, "label": 1}, 'overrides={"task.label_map": {"1": "LABEL"}}'),
    ],
)
def test_messages_name_arguments_and_no_flags(counting_explainer, row, fix):
    with pytest.raises(MiceError) as raised:
        counting_explainer().explain(row)
    assert fix in str(raised.value) and " -" not in str(raised.value)


def test_what_pandas_calls_missing_is_missing_in_any_kind_of_row(counting_explainer):
    frame = pd.DataFrame({"text": ["great", None], "label": [None, "positive"]}).convert_dtypes()
    for rows in (frame, [*frame.itertuples()], frame.text, ["great", float("nan")]):
        first, second = counting_explainer().explain_many(rows, progress=False)
        assert first.flipped and first.gold_label is None
        assert second.message == "the text is empty."
        assert not json.loads(second.to_json())["input"]["text"]


def test_a_job_names_a_bad_row_and_takes_any_keys_in_a_cell():
    rows, labels = [{"text": "great film", "votes": {1: 2, "none": 3}}, 7], ["bad", "good"]
    assert probe(toys.counting, rows[:1], "typos", labels=labels)[0].original == "great film"
    with pytest.raises(MiceError, match="row 1: row is a"):
        probe(toys.counting, rows, "typos", labels=labels)
