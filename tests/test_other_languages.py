"""No English word is written into a row of another language, at any front."""

import re
from pathlib import Path

import pytest

from mice_allennlp import MiceError, probe
from mice_allennlp.judges.languages import judges_for
from tests import toys
from tests.judges import toy_judges

GERMAN = "Was man am Ende sieht, ist wirklich great, und die Musik ist es auch."
SHORT = ["Sehr gut", "Nie wieder!", "Leider langweilig."]
ENGLISH = ["the film was great.", "he was awful."]
LABELS = ["negative", "positive"]


def test_a_german_file_is_refused_with_the_flag_that_lets_it_run(mice, masked_lm, tmp_path):
    data = toys.write_rows(tmp_path / "a.jsonl", [{"text": text} for text in SHORT])
    refused = mice(data, editor=masked_lm)
    assert refused.status == 1 and not Path("run/edits.jsonl").exists()
    flag = re.search(r"a\.jsonl: the rows are in another .* Pass (.*)\.", refused.err)[1]
    assert flag == "--language de"
    assert mice(data, *flag.split(), editor=masked_lm).status == 0
    assert [row["message"] for row in toys.read_rows(Path("run/edits.jsonl"))] == [None] * 3


def test_a_german_row_among_english_ones_is_skipped(mice, tmp_path):
    data = toys.write_rows(tmp_path / "a.jsonl", [{"text": text} for text in (GERMAN, *ENGLISH)])
    done = mice(data)
    assert done.status == 0 and "--language de" in done.out + done.err
    german, *english = toys.read_rows(Path("run/edits.jsonl"))
    assert (german["status"], german["edited"]) == ("skipped", None)
    assert [row["message"] for row in english] == [None, None]


def test_python_refuses_german_until_the_language_is_named(counting_explainer):
    explainer = counting_explainer()
    found = explainer.explain(GERMAN)
    assert found.status == "skipped" and 'language="de"' in found.message
    mixed = explainer.explain_many([GERMAN, {"no": "text"}, *ENGLISH], progress=False)
    assert [each.status for each in mixed] == ["skipped", "error", "flipped", "flipped"]
    with pytest.raises(MiceError, match='language="de"'):
        explainer.explain_many(iter(SHORT))
    assert counting_explainer(language="de").explain(GERMAN).flipped


@pytest.mark.parametrize("name", ["negation", "gender"])
def test_an_english_probe_leaves_german_alone(name):
    german, *english = probe(toys.counting, [GERMAN, *ENGLISH], name, labels=LABELS)
    assert german.edited is None and '"de"' in german.message
    assert english[-1].edited in ("he was not awful.", "she was awful.")
    with pytest.raises(MiceError, match=f'"de".*"{name}" would write English'):
        probe(toys.counting, SHORT, name, "typos", labels=LABELS)


def test_a_swap_corrects_articles_only_in_english():
    rows = ["Mañana vamos a Roma con los niños y sus abuelos.", "It is a Roma shirt.", "Fine."]
    found = probe(toys.counting, rows, swap={"a": ["Roma"], "b": ["Oslo"]}, labels=LABELS)
    assert [each.edited for each in found][:2] == [
        "Mañana vamos a Oslo con los niños y sus abuelos.",
        "It is an Oslo shirt.",
    ]


def test_english_judges_pass_no_verdict_on_german():
    judges = {"reads": toy_judges.Reads()}
    judges["reads"].english_only = True
    assert judges_for(judges, ENGLISH[0], "en") == judges
    assert judges_for(judges, GERMAN, "en") == {}
