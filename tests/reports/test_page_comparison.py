"""The report of a comparison, in a browser."""

import shutil
from pathlib import Path

import pytest

from mice_allennlp import compare
from tests import toys
from tests.reports import kinds
from tests.reports.pages import PHONE, assert_counts_are_lengths, assert_fits_a_phone, ids, text_of
from tests.reports.records import flip

LABELS = ["--labels", "negative", "positive"]
FIRST, SECOND = f"{__name__}:old", f"{__name__}:new"


def old(texts):
    """Positive gets 0.82 with "great", 0.38 with neither word, and 0.08 with "awful"."""
    if any("boom" in text for text in texts):
        raise ValueError("it went boom")
    return toys.counting(texts)


def new(texts):
    """Positive gets 0.9 for anything about a film, and otherwise 0.2."""
    return [[0.1, 0.9] if "film" in text else [0.8, 0.2] for text in texts]


def card(page, name):
    return page.locator("article", has=page.get_by_role("link", name=f"Row {name}", exact=True))


def table(card):
    rows = card.locator(".models tr").all()
    return [[text_of(cell) for cell in row.locator("th, td").all()] for row in rows]


@pytest.fixture
def compared(allennlp, open_report, tmp_path):
    """Runs a command with the old model on these texts, and opens its replay on the new one."""

    def opened(command, texts, *options):
        rows = [{"id": name, "text": text, "label": "positive"} for name, text in texts.items()]
        toys.write_rows(Path("rows.jsonl"), rows)
        assert allennlp(command, FIRST, "rows.jsonl", *LABELS, "-s", "run", *options).status == 0
        assert allennlp("mice-compare", "run", SECOND, *LABELS, "-s", "both").status == 0
        page = open_report(folder=tmp_path / "both", **PHONE)
        assert_fits_a_phone(page)
        assert_counts_are_lengths(page)
        page.click("#clear")
        return page

    return opened


def test_a_compared_search_shows_both_models_by_name(compared):
    toy = '{"editor.type": "toy", "language_model": null, "judges": []}'
    texts = {"same": "a great film", "apart": "a great plot", "failed": "boom"}
    page = compared("mice", texts, "-o", toy, "--only", "great")
    assert "is wrong on" in page.inner_text("header")
    names, answers, _, positive = table(card(page, "same"))
    assert names[1].startswith("First model") and names[1].endswith(":old")
    assert names[2].startswith("Second model") and names[2].endswith(":new")
    assert answers == ["Answer", "positive → negative", "stays positive"]
    assert positive[1].startswith("0.82 → ") and positive[2] == "0.90 → 0.90"
    assert "It flipped the first model, but not the second." in text_of(card(page, "same"))
    assert table(card(page, "apart"))[1] == ["Answer", "positive → negative", "stays negative"]
    assert "second model wrong on the original" in text_of(card(page, "apart"))


def test_a_compared_probe_explains_each_outcome_and_keeps_the_rows_with_no_result(compared):
    Path("words.json").write_text('{"a": ["great", "movie"], "b": ["film"]}')
    texts = {"gone": "a great plot, film", "new": "a movie", "failed": "film boom", "none": "plot"}
    page = compared("mice-probe", texts, "--swap", "words.json")
    assert table(card(page, "new"))[1:] == [
        ["Answer", "stays negative", "negative → positive"],
        ["negative", "0.62 → 0.62", "0.80 → 0.10"],
        ["positive", "0.38 → 0.38", "0.20 → 0.90"],
    ]
    failed = text_of(card(page, "failed"))
    assert "so it is not compared" in failed and "ValueError: it went boom" in failed
    assert set(ids(page)) == {"gone", "new", "failed"}
    page.select_option("#outcome", label="fault gone")
    assert ids(page) == ["gone"]
    assert "The first model failed this test, and the second passes it." in page.inner_text("#list")


def test_a_fault_that_is_gone_from_a_wrong_row_is_explained_and_faults_lead(open_report):
    first = [
        flip("a great film", "a long film", verdict="brittle", id="gone", gold_label="negative"),
        flip("this film", "this flop", verdict="meaningful", id="followed"),
        flip("fine film", "poor film", verdict="meaningful", id="missed"),
        kinds.misled("a film", id="cause"),
    ]
    for record in first:
        record.field = "text"
    page = open_report(list(compare(first, new, labels=LABELS[1:])))
    assert ids(page)[0] == "missed"
    gone = text_of(card(page, "gone"))
    assert "fault gone brittle both models wrong on the original: gold is negative" in gone
    assert "a model can pass it and still be wrong" in gone and "fixed" not in gone
    assert "Both models follow it." in text_of(card(page, "followed"))
    assert "misled" not in text_of(card(page, "cause"))  # That held of the first model only.


@pytest.mark.parametrize(
    "stored, row, answers",
    [
        ("release_2/stored/judged_compared", 0, ["NEGATIVE → positive", "negative → positive"]),
        ("release_2/stored/probed_compared", 0, ["stays NEGATIVE", "stays negative"]),
        ("release_3/stored/audited_compared", 3, ["negative → another label", "stays negative"]),
    ],
)
def test_a_comparison_of_an_earlier_release_shows_what_it_has(
    open_report, tmp_path, stored, row, answers
):
    shutil.copytree(Path(__file__).parents[1] / stored, tmp_path, dirs_exist_ok=True)
    page = open_report(**PHONE)
    page.goto(f"{page.url}#row={row}")
    opened = page.locator("article.open")
    opened.wait_for()
    assert table(opened)[:2] == [["", "First model", "Second model"], ["Answer", *answers]]
    assert "The first model's scores were not stored." in text_of(opened)
    assert "None" not in page.inner_text("body")
