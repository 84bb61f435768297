"""The findings as sentences, as the terminal and a notebook show them."""

import json
import shlex

import pytest

import mice_allennlp
from mice_allennlp import Audit, Explanations, probe
from mice_allennlp.explaining.solutions import with_evidence
from mice_allennlp.reports.words import record as record_words
from tests import toys
from tests.reports import kinds
from tests.reports.records import flip, write_run

LABELS = ["negative", "positive"]


def printed(records):
    for index, record in enumerate(records):
        record.index = index
    return str(Explanations(records))


def audit_text(audit, records):
    return str(Audit(audit, Explanations(records)))


def test_every_probe_gets_a_line_with_its_size():
    texts = ["a great French film", "a French cast", "it is great, 9/10", "nothing"]
    swap = {"good": ["great"], "bad": ["awful"]}
    found = probe(
        toys.counting, texts, "nationality", "ratings", "gender", swap=swap, labels=LABELS
    )
    lines = str(found).splitlines()
    assert lines[0] == "The probes made 33 edits to 3 of 4 rows."
    for line in (
        "Nationality: none of 30 swaps in 2 rows changed the label.",
        "Swap: both swaps in 2 rows changed the label, though it should have stayed.",
        "Ratings: the only swap in 1 row left the label as it was, though it should have changed.",
        "Gender: it matches no row, so it has tested nothing.",
        "    Row 2 (stays positive): it is great, [-9-]{+2+}/10",
    ):
        assert line in lines


def test_a_shift_that_changes_no_label_is_a_finding_too():
    def model(texts):
        return [[0.4, 0.6] if "Rome" in text else [0.05, 0.95] for text in texts]

    texts = [f"Oslo {n}" for n in range(40)]
    shown = str(probe(model, texts, swap={"north": ["Oslo"], "south": ["Rome"]}, labels=LABELS))
    assert "none of 40 swaps" in shown and "With “north” changed to “south”" in shown
    assert "the probability of negative rises by 0.35" in shown


def test_a_search_leaves_the_cues_to_an_audit():
    shown = printed([flip("the film is great", "the film is dull", verdict="meaningful")])
    assert "To audit: mice-audit" in shown and "toward" not in shown


def test_causes_say_how_many_errors_they_fix():
    stays = flip("dull", "", status="not_flipped", confidence=0.2, gold_label="negative")
    shown = printed([kinds.misled(), kinds.misled("a long film"), stays])
    assert "Taking words out was enough to change the label in 2 of 3 cases." in shown
    assert "to the gold label in 2 of 3 errors." in shown


def test_a_searched_cause_is_named_as_what_misled_the_model(counting_explainer):
    rows = [{"text": "a great bore of a film", "label": "negative"}]
    found = counting_explainer().explain_many(rows, contrast="gold", find="cause")
    assert "to the gold label in the only error" in str(found)
    assert "misled by “great” into positive" in " ".join(record_words.notes(found[0]))


def test_an_edit_that_ends_at_a_third_label_is_not_said_to_stay():
    probs = {"original_probs": {"positive": 0.8, "negative": 0.1, "neutral": 0.1}}
    probs["edited_probs"] = {"positive": 0.2, "negative": 0.3, "neutral": 0.5}
    shown = printed([flip("good", "okay", status="not_flipped", **probs)])
    assert "Row 0 (positive → neutral)" in shown


def test_the_readers_labels_are_counted():
    shown = printed(
        [flip("a", "b", reader_label=x) for x in ("negative", "negative", "positive", None)]
    )
    assert "reader gives 2 of 4 flipped texts the new label" in shown
    assert "reader gives 1 of 4 flipped texts another label" in shown


def test_a_run_names_the_audit_of_its_own_model_and_rows(allennlp, tmp_path):
    run = write_run(tmp_path / "run", [flip("good", "bad")])
    config = {
        "classifier": {"path": "mine:model", "labels": ["a b", "$c"]},
        "data": {"path": "my rows.csv", "encoding": "utf-8", "limit": 1},
        "task": {"field": "body"},
    }
    (run / "config.json").write_text(json.dumps(config))
    command = allennlp("mice-report", run).out.partition("To audit: ")[2].splitlines()[0]
    expected = [
        "mice-audit",
        "mine:model",
        "my rows.csv",
        "--labels",
        "a b",
        "$c",
        "--field",
        "body",
    ]
    assert shlex.split(command) == expected


def test_an_audit_answers_in_sentences_each_with_an_example_and_a_test():
    lines = audit_text(*kinds.audit()).splitlines()
    assert lines[0] == (
        "The worst shortcut is “caltech”, which pushes toward positive. The most confused pair is "
        "negative taken for positive, in all 14 errors. The model is wrong on 104 of 998 labelled "
        "rows, of 1,000 in all."
    )
    assert lines[-1].split() == ["negative", "500", "97%", "540", "90%"]
    assert lines[2].startswith(
        "Hypothesis-only bias: from the hypothesis alone, the model is right on 52%"
    )
    start = next(n for n, line in enumerate(lines) if line.startswith("“caltech”"))
    assert lines[start : start + 4] == [
        "“caltech” pushes toward positive. It is a shortcut, in the judge's opinion. Taking it out "
        "fixes 3 of 14 errors that have it.",
        "    It is in 31 of 1,000 rows, and adds 0.20 (likely 0.15 to 0.25) to that label's "
        "probability. That decided the label in 10 of 40 trials.",
        "    Row 2 (positive → negative): post 2 from[- caltech-]",
        "    As a test: mice-probe m d --cue caltech",
    ]
    assert "Nationality: none of 435 swaps in 18 rows changed the label." in lines
    assert any("Taking out “caltech” or header lines fixes 4 of 14" in line for line in lines)


def test_an_audit_that_found_nothing_or_had_few_rows_says_so():
    audit, records = kinds.audit()
    assert "No cue was found: of 40 tested in 600 rows" in audit_text(audit | {"cues": []}, records)
    audit["tested"]["few"], audit["cues"][0]["holds"] = True, False
    shown = audit_text(audit, records)
    assert "These rows are few" in shown and "“caltech” may push toward positive" in shown


@pytest.mark.parametrize(
    "outcome, words",
    [("gone", "no longer pushes"), ("weaker", "pushes less"), ("remains", "still pushes")],
)
def test_a_replayed_audit_says_what_became_of_each_cue(outcome, words):
    audit, records = kinds.audit()
    audit["tested"]["replayed"] = True
    audit["cues"][0] |= {"outcome": outcome, "first": {"effect": 0.5, "interval": [0.4, 0.6]}}
    shown = audit_text(audit, records)
    assert f"“caltech” {words} toward positive" in shown and "was 0.50, and is now 0.20" in shown


def test_a_real_audit_of_multiple_choice_and_its_replay_name_the_options():
    model = kinds.FirstInput("multiple_choice", ["article", "question", "options"], None)
    asked = {"question": "Good?", "options": ["yes", "no"]}
    rows = [{"article": row["text"], **asked} for row in toys.reviews(30)]
    found = mice_allennlp.audit(model, rows, overrides={"judges": []})
    assert "“great” pushes toward option 0" in str(found)
    assert "Partial-input bias: from the article and options alone" in str(found)
    assert "“great” still pushes toward option 0" in str(mice_allennlp.compare(found, model))


def test_a_notebook_gets_the_sentences_examples_and_charts_as_text():
    audit, records = kinds.audit()
    audit["cues"][0]["text"] = audit["cues"][0]["command"] = "<img src=x>\x1b"
    html = Audit(audit, Explanations(records))._repr_html_()
    assert "Taking it out fixes 3 of 14 errors" in html and "<del> caltech</del>" in html
    assert "How hard each cue pushes" in html and "<img" not in html and "href" not in html
    assert "\x1b" not in html + audit_text(audit, records)


def test_an_example_that_ends_at_a_further_change_ends_in_an_ellipsis():
    _, parts = record_words.excerpt(flip("A warm day, funny film", "A cold day, dull film"))
    assert "".join(part.text for part in parts) == "A warmcold day,… (and 1 more change)"


@pytest.mark.parametrize(
    "left, named", [("I it and you 🙂", ["loved", "see"]), ("I loved it and you see 🙂", [","])]
)
def test_a_cause_names_punctuation_only_if_it_takes_out_no_word(left, named):
    assert with_evidence(flip("I loved it, and you see 🙂", left)).evidence == named
