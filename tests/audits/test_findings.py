import json
import re
from random import Random

import numpy as np
import pandas
import pytest
from scipy.special import expit

from mice_allennlp import Audit, MiceError, audit, compare
from tests import toys
from tests.audits import shortcuts
from tests.audits.shortcuts import LABELS, odds, two_labels
from tests.judges import toy_judges  # noqa: F401

JUDGED, UNJUDGED = {"judges": ["toy_meaning"]}, {"judges": []}
ROWS = shortcuts.rows(150)
# The negative rows with the cue: the model's only errors.
FOOLED = [i for i, row in enumerate(ROWS) if "zorp" in row["text"] and row["label"] == "negative"]


def audited(model, rows=ROWS, labels=LABELS, overrides=UNJUDGED, **keywords):
    return audit(model, rows, labels=labels, overrides=overrides, **keywords)


def told(found):
    return [(cue["text"], cue["label"], cue["kind"]) for cue in found.findings["cues"]]


@pytest.fixture(scope="module")
def found():
    return audited(shortcuts.biased, overrides=JUDGED)


def test_a_shortcut_comes_before_the_reasons_and_idle_words_are_left_out(found):
    first, *others = told(found)
    assert first == ("zorp", "positive", "shortcut")
    assert sorted(others) == [("awful", "negative", "reason"), ("great", "positive", "reason")]
    cue = found.findings["cues"][0]
    assert cue["rows"] == 15 and cue["interval"][0] < cue["effect"] < cue["interval"][1]
    # It flips the negative rows, and the positive ones have little left to gain.
    rows, flips = cue["put_in"]["rows"], cue["put_in"]["flips"]
    gains = flips * (expit(2.9) - expit(-2.1)) + (rows - flips) * (expit(6.9) - expit(1.9))
    assert cue["put_in"]["effect"] == pytest.approx(gains / rows) and 0 < flips < rows


def test_errors_are_traced_to_their_cue(found):
    (confusion,) = found.findings["confusions"]
    assert (confusion["gold"], confusion["predicted"]) == ("negative", "positive")
    assert confusion["cues"] == ["zorp"]
    assert confusion["rows"] == confusion["fixed"] == len(FOOLED)
    example = found.examples(found.confusions.iloc[0])[0]
    assert example.index in FOOLED and example.edited == example.original.replace("zorp ", "")
    assert found.doubtful.empty


def test_the_result_prints_saves_and_opens(found, tmp_path):
    assert "zorp" in str(found) and "zorp" in found._repr_html_()
    assert list(found.cues.columns[:3]) == ["text", "label", "kind"]
    found.save(tmp_path / "saved")
    again = Audit.open(tmp_path / "saved")
    assert again.findings == found.findings
    assert list(again.examples("zorp")) == list(found.examples("zorp"))
    with pytest.raises(MiceError, match='no cue "blick"'):
        again.examples("blick")


def test_a_second_model_is_measured_on_the_same_changes(found):
    again = compare(found, shortcuts.fair, labels=LABELS)
    outcomes = dict(zip(again.cues["text"], again.cues["outcome"], strict=True))
    assert outcomes == {"zorp": "gone", "great": "remains", "awful": "remains"}
    same = compare(found, shortcuts.biased, labels=LABELS)
    assert list(same.cues["effect"]) == pytest.approx(list(found.cues["effect"]))
    assert same.failure_rate == 1


def test_a_cue_that_flips_labels_the_other_way_is_not_gone(found):
    def turned(texts):
        return two_labels(odds(texts, weight=-5))

    again = compare(found, turned, labels=LABELS)
    assert again.findings["cues"][0]["outcome"] == "undirected"
    assert "“zorp” no longer pushes toward positive, but still changes some labels." in str(again)
    assert again.examples("zorp")[0].flipped


def test_a_replay_shows_the_second_models_failures_and_names_it_in_its_commands(found):
    def odd_seats(texts):
        seats = np.array([re.search(r"seat \d*[13579]\.", text) is not None for text in texts])
        return two_labels(odds(texts, weight=0) + 9 * seats)

    again = compare(found, odd_seats, labels=["NEGATIVE", "POSITIVE"])
    numbers = next(each for each in again.findings["probes"] if each["name"] == "numbers")
    assert numbers["first"]["flips"] == 0 and numbers["flips"] >= 3
    assert [again.records[line].flipped for line in numbers["examples"]] == [True] * 3
    assert "PREDICTOR DATA --labels NEGATIVE POSITIVE --probe numbers" in numbers["command"]


def test_wrong_gold_labels_are_pointed_out_in_a_table_with_its_own_columns():
    table = pandas.DataFrame(ROWS).rename(columns={"text": "review", "label": "mood"})
    wrong = [3, 57, 121]
    table.loc[wrong, "mood"] = [LABELS[ROWS[i]["label"] == "negative"] for i in wrong]
    overrides = {"judges": ["toy_reader"]}
    found = audited(
        shortcuts.fair, table, overrides=overrides, field="review", label_field="mood", cues=0
    )
    assert sorted(found.doubtful["index"]) == wrong and found.doubtful["judge_agrees"].all()


@pytest.mark.parametrize("cue", ["low ratings", "quotations"])
def test_words_that_spell_the_name_of_a_pattern_are_found_as_words(cue):
    def model(texts):
        return two_labels(odds([text.lower() for text in texts], cue))

    found = audited(model, shortcuts.rows(150, cue=cue))
    first = found.findings["cues"][0]
    assert (first["text"].lower(), first["rows"], first["fixed"]) == (cue, 15, len(FOOLED))


def test_an_audits_failure_rate_is_what_its_check_tests(found):
    shortcut = found.findings["cues"][0]
    assert found.failure_rate == max(shortcut["effect"], shortcut["flip_rate"])
    with pytest.raises(MiceError, match="different rows"):
        _ = audited(shortcuts.fair, ROWS[:10]).failure_rate


def test_a_saved_replay_has_the_accuracy_of_both_models(found, tmp_path):
    compare(found, shortcuts.fair, labels=LABELS).save(tmp_path)
    accuracy = json.loads((tmp_path / "metrics.json").read_text())["performance"]["accuracy"]
    assert (accuracy["before"], accuracy["after"]) == (pytest.approx(1 - len(FOOLED) / 150), 1)


def test_a_phrase_is_named_whole():
    cue = "sent from afar"
    found = audited(lambda texts: two_labels(odds(texts, cue)), shortcuts.rows(150, cue=cue))
    assert told(found)[0] == (cue, "positive", None)


def test_a_word_that_only_goes_with_a_label_is_no_cue():
    rows = [{**r, "text": r["text"] + " zorp" * (r["label"] == "positive")} for r in ROWS]
    assert {text for text, *_ in told(audited(shortcuts.fair, rows))} == {"great", "awful"}


def test_noise_in_the_scores_is_not_taken_for_cues():
    def noise(texts):
        return two_labels(
            np.array([Random(text).gauss(0, 0.3) + 3 * ("great" in text) for text in texts])
        )

    found = audited(noise, cues=20)
    assert told(found)[0][0] == "great" and found.findings["tested"]["cues"] == 20
    assert len(told(found)) <= 2  # One in twenty may pass by chance.


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (lambda texts: [LABELS[int(each > 0)] for each in odds(texts)], {}),
        (odds, {"threshold": 0}),
    ],
    ids=["labels only", "one output"],
)
def test_other_kinds_of_output(model, options):
    found = audited(model, **options)
    assert told(found)[0] == ("zorp", "positive", None)
    assert found.findings["cues"][0]["fixed"] == len(FOOLED)


def test_a_multi_label_model_errs_label_by_label():
    def model(texts):
        return expit(np.stack([odds(texts), [4 * ("music" in t) - 2 for t in texts]], 1))

    rows = [
        {
            **row,
            "label": ["liked"] * (row["label"] == "positive")
            + ["music"] * ("music" in row["text"]),
        }
        for row in ROWS
    ]
    found = audited(model, rows, ["liked", "music"], {**UNJUDGED, "classifier.multi_label": True})
    assert told(found)[0] == ("zorp", "liked", None)
    assert {("music", "music", None), ("awful", "not liked", None)} < set(told(found))
    (confusion,) = found.findings["confusions"]
    assert [confusion[key] for key in ("gold", "predicted", "fixed")] == [
        "not liked",
        "liked",
        len(FOOLED),
    ]


def test_a_model_with_gradients(archive):
    found = audit(archive, toys.reviews(120, seed=5, clauses=3), overrides=UNJUDGED, cues=8)
    assert {("great", "positive", None), ("awful", "negative", None)} <= set(told(found))


def test_a_few_rows_show_what_they_have():
    found = audited(shortcuts.fair, [row["text"] for row in ROWS[:24]])
    assert found.findings["tested"]["few"] and found.confusions.empty
    assert {"great", "awful"} == set(found.cues["text"])
    assert audited(shortcuts.fair, ROWS[:1]).findings["tested"]["rows"] == 1


def test_rows_without_a_result_are_counted_and_the_rest_go_on():
    def model(texts):
        if any("poison" in text for text in texts):
            raise ValueError("poisoned")
        return shortcuts.biased(texts)

    found = audited(model, [*ROWS, {"text": " "}, {"text": "poison"}])
    tested = found.findings["tested"]
    assert (tested["skipped"], tested["failed"]) == (1, 1) and told(found)[0][0] == "zorp"
    assert tested["causes"] == ["Row 151 failed: ValueError: poisoned."]


def test_a_bias_is_found_by_the_probe_that_suits_the_rows():
    rows = [{**row, "text": f"he said {row['text']}"} for row in ROWS]
    found = audited(lambda texts: two_labels(odds(texts, "she ")), rows, cues=0)
    probes = found.probes.set_index("name")
    assert probes["is_finding"]["gender"] and probes["flips"]["numbers"] == 0
    assert "nationality" in set(found.findings["tested"]["unmatched"]) - set(probes.index)
    assert "Nationality: it matches no row" in str(found)
