"""Reviewing a run in a real, headless Chromium."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from mice_allennlp import Explanation
from mice_allennlp.reports.words.record import OUTCOMES
from mice_allennlp.store.stored_run import StoredRun
from mice_allennlp.workbench.review import Review
from tests.reports.records import flip, write_run
from tests.workbench import toys
from tests.workbench.reviewer import AWFUL, GREAT, edits
from tests.workbench.toys import MARKUP

RELEASE_2 = Path(__file__).parents[1] / "release_2/stored"


def test_keys_act_only_in_the_review_once_each_and_can_be_undone(review):
    user = review(edits(4))
    user.is_at(1)
    user.presses("A great film")
    user.page.click("#to-try")
    user.page.click("#try h2")
    user.presses("A great film")
    user.page.click("#to-review")
    user.page.press("[name=search]", "r")
    assert user.stored() == {}

    user.starts().presses("1")
    for _ in range(2):
        user.page.keyboard.down("a")
    user.is_at(2)
    for _ in range(8):
        user.page.keyboard.down("a")
    user.page.keyboard.up("a")
    user.sees("#said", "Edit 1 is accepted and labelled “negative”.")
    user.sees("#edits .accepted", "accepted · labelled negative")
    user.presses("r", then_at=3)
    user.page.locator("#rejected").click(click_count=2, delay=0)
    user.is_at(4)
    user.page.dispatch_event("#rejected", "click", {"detail": 2})
    rejected = ("rejected", None, None)
    assert user.stored() == {1: ("accepted", "negative", None), 2: rejected, 3: rejected}
    user.starts().presses("uuu", then_at=1)
    user.sees("#said", "Undone. Edit 1 is undecided again.")
    assert user.stored() == {}


def test_a_label_and_a_decision_are_one_act_in_either_order(review):
    user = review(edits(45)).starts()
    user.presses("a")
    user.sees("#said", "Give its true label")
    user.page.wait_for_timeout(600)
    user.presses("1", then_at=2)
    user.presses("2")
    user.sees("#said", "Now accept or reject it.")
    user.sees("#left", "44 of 45 edits left")
    user.presses("a", then_at=3)
    user.presses("aa", then_at=4)
    user.presses("r2", then_at=5)
    user.page.fill("#number", "19")
    user.page.keyboard.press("Enter")
    user.presses("1")
    user.page.click("#accepted")
    user.is_at(20)
    user.presses("2j", then_at=21)
    assert user.stored() == {
        1: ("accepted", "negative", None),
        2: ("accepted", "positive", None),
        3: ("accepted", None, None),
        4: ("rejected", "positive", None),
        19: ("accepted", "negative", None),
        20: (None, "positive", None),
    }
    assert user.served.ask("/api/model")[1]["run"]["decided"] == 5


def test_a_correction_is_judged_as_it_is_typed_and_is_saved_by_whatever_comes_next(review):
    user = review(
        [flip(f"{GREAT}{end}", f"{AWFUL}{end}") for end in ("", " 2", " 3", "\r\n4", " 5")]
    )
    page = user.starts().page
    user.presses("c")
    page.fill("#corrected:focus", "the film was fine.")
    user.sees("#judged", "0.32 → 0.32")
    page.fill("#corrected", "the film was zzz.")
    user.sees("#judged", "garbled")
    page.fill("#corrected", "the film was poor.")
    user.sees("#judged", "meaningful")
    user.sees("#judged", "0.32 → 0.78")  # The log-odds of negative go from -0.75 to 1.25.
    page.click("#accepted")
    user.sees("#current ins", "poor")
    ways = ["#true-labels button >> nth=1", "#choices [data-key=j]", "#correction button >> nth=0"]
    for number, way in enumerate(ways, 2):
        page.click(f"#edits li:nth-child({number})")
        user.is_at(number)
        user.presses("c")
        page.fill("#corrected:focus", f"{MARKUP}\n{number}")
        page.click(way)
    page.click("#edits li:nth-child(5)")
    user.is_at(5)
    user.presses("ca rare draft")
    page.keyboard.press("Escape")
    user.presses("k", then_at=4)
    assert user.stored() == {
        1: ("accepted", None, "the film was poor."),
        2: (None, "negative", f"{MARKUP}\n2"),
        3: (None, None, f"{MARKUP}\n3"),
        4: (None, None, f"{MARKUP}\r\n4"),
    }
    assert page.locator("img").count() == 0


def test_what_is_typed_while_a_decision_is_on_its_way_stays_in_the_box(review):
    user, held = review(edits(3)).starts(), []
    user.page.route("**/api/edits/0", lambda route: held.append(route), times=1)
    with user.page.expect_request("**/api/edits/0"):
        user.presses("rc")
    expect(user.page.locator("#corrected")).to_be_focused()
    held[0].continue_()
    user.sees("#said", "Edit 1 is rejected.")
    user.page.wait_for_timeout(600)
    user.presses(" a rare")
    assert user.stored() == {1: ("rejected", None, f"{AWFUL} 1 a rare")}


def test_an_old_tab_cannot_decide_on_another_run(review, serve, rewriting, tmp_path, monkeypatch):
    monkeypatch.setenv("MICE_TOKEN", "the-same")
    user = review(edits(2)).starts()
    user.served.stop()
    user.presses("a")
    user.sees("#error", "The server does not answer")
    other = write_run(tmp_path / "other", edits(2))
    again = serve(rewriting(), Review(StoredRun(other)), user.served.port)
    user.presses("a")
    user.sees("#error", "other edits than this page shows. Nothing was done.")
    assert not list(tmp_path.glob("*/decisions.jsonl"))
    again.stop()
    serve(rewriting(), Review(user.folder), user.served.port)
    user.presses("r", then_at=2)


def test_the_keys_follow_the_filters_and_the_address_keeps_the_place(review):
    user = review(edits(500))
    page = user.page
    page.check("[name=verdict][value=brittle]")
    page.select_option("[name=label]", "aimed at positive")
    page.select_option("[name=state]", "undecided")
    user.is_at(15)
    user.starts().presses("r", then_at=30)
    user.presses("j", then_at=45)
    user.sees("#left", "499 of 500 edits left, 32 in the list")
    page.reload()
    user.is_at(45)
    expect(page.locator("#edits li")).to_have_count(32)
    user.starts().presses("kk", then_at=30)
    user.sees("#said", "This is the first edit in the list.")
    page.fill("[name=search]", "r499")
    user.sees("#nothing", "No edit passes these filters.")
    page.click("#clear-filters")
    page.fill("[name=search]", "r499")
    user.is_at(499)
    page.fill("[name=search]", "")
    page.select_option("[name=state]", "rejected")
    user.is_at(15)


@pytest.mark.parametrize("width", [1200, 375, 320])
def test_the_buttons_stay_put_and_in_view(review, width):
    long = "".join(f"{GREAT} {'the plot was old. ' * 10}" for _ in range(30))
    user = review([flip(GREAT, AWFUL), flip(long, long.replace("great", "awful"))], width=width)

    def places():
        return [each.bounding_box() for each in user.page.locator("#controls button").all()]

    user.is_at(1)
    before = places()
    user.page.click("#accepted")
    user.sees("#said", "accepted")
    assert places() == before
    user.page.click("#true-labels button >> nth=0")
    user.is_at(2)
    expect(user.page.locator("#current .folded:visible")).to_have_count(0)
    user.page.click("#whole")
    assert user.page.inner_text("#current .diff").count("the plot was old.") == 300
    user.page.click("[data-key=c]")
    assert places() == before
    assert all(box["y"] + box["height"] <= 750 and box["height"] >= 44 for box in before)
    assert user.page.evaluate("document.documentElement.scrollWidth") <= width
    overflowing = "all => all.filter((b) => b.scrollWidth > b.clientWidth).map((b) => b.innerText)"
    assert user.page.locator("button:visible").evaluate_all(overflowing) == []
    if width == 375:
        user.page.click("#show-list")
        user.presses("r")
        user.page.click("#edits li >> nth=0")
        user.is_at(1)
        assert 2 not in user.stored()


def test_another_edit_counts_only_once_it_is_chosen(review):
    text = f"{GREAT} the cast was fine."
    stored = [
        {"edited": "the film was zzz.", "verdict": "garbled", "changes": []},
        {"edited": "the film was poor.", "verdict": "meaningful", "changes": []},
    ]
    user = review([flip(GREAT, "the plot was zzz.", alternatives=stored), flip(text, "zzz")])
    box = user.starts().page.locator("#corrected")
    for offered in ("the film was poor.", AWFUL):
        user.presses("n")
        expect(box).to_have_value(offered)
    user.presses("n")
    user.sees("#said", "There is no other edit")
    user.presses("j", then_at=2)
    user.presses("n")
    user.sees("#judged", "meaningful")
    offered = box.input_value()
    assert offered in (f"{AWFUL} the cast was fine.", f"{GREAT} the cast was poor.")
    user.presses("a")
    assert user.stored() == {2: ("accepted", None, offered)}


def test_another_edit_differs_from_all_that_were_shown_until_there_is_none(review, rewriting):
    explainer, text = rewriting(), f"{GREAT} the plot was fine. the cast was awful."
    record = explainer.explain(text)
    user = review([record, flip(GREAT, AWFUL)], explainer).starts()
    user.presses("n")
    user.sees("#judged", "meaningful")
    both = {text.replace("great", "awful"), text.replace("fine", "poor")}
    assert {record.edited, user.page.input_value("#corrected")} == both
    user.goes_to(2)
    user.goes_to(1)
    user.presses("n")
    user.sees("#said", "There is no other edit")


def test_a_meaningful_rewrite_beside_a_brittle_flip_can_take_its_place(review):
    rewrite = {"edited": AWFUL, "verdict": "meaningful", "changes": []}
    small = flip(GREAT, f"{GREAT} monday", verdict="brittle", alternatives=[rewrite])
    user = review([*edits(1), small])
    user.page.check("[value='has a meaningful alternative']")
    user.is_at(2)
    user.sees("#others ins:visible", "awful")
    user.page.click("#others button")
    user.sees("#judged", "meaningful")
    user.page.click("#accepted")
    user.sees("#current h3", "meaningful")
    assert user.stored() == {2: ("accepted", None, AWFUL)}


def test_the_card_and_the_list_tell_of_the_text_that_will_be_exported(review, rewriting, serve):
    user = review(edits(3))
    user.is_at(1)
    user.corrects("the film was fine. 1").page.keyboard.press("Control+Enter")
    user.sees("#current h3", "stays positive")
    user.sees("#current", "0.32 → 0.32")
    user.sees("#edits li >> nth=0", "greatfine")
    assert "awful" not in user.page.inner_text("#current")
    user.sees("#verdicts", "flipped (2)meaningful (1)not flipped (1)")
    user.goes_to(2)
    user.served.stop()
    user.page.goto(serve(rewriting(), Review(user.folder), user.served.port).url)
    expect(user.page.locator("#said")).to_be_empty()
    user.sees("#verdicts", "flipped (2)meaningful (1)not flipped (1)")


def test_the_search_reads_whole_texts_and_verdicts_add_up(review):
    long = f"{GREAT} {'the plot was old. ' * 20}The Harbour\nwas calm. {'it went on. ' * 20}fine."
    far = flip(long, long.replace("great", "awful").replace("fine", "dreary"), verdict="garbled")
    user = review([*edits(3), far, flip(GREAT, AWFUL, context={"premise": "a ferry"})])
    page, listed = user.page, user.page.locator("#edits li b")
    user.is_at(1)
    user.corrects("a lighthouse").goes_to(2)
    for words, number in [("dreary", 4), ("ferry", 5), ("harbour  was", 4), ("lighthouse", 1)]:
        page.fill("[name=search]", words)
        expect(listed).to_have_text([str(number)])
    page.fill("[name=search]", "harbour")
    user.sees("#current .folded:visible", "Harbour")
    page.fill("[name=search]", "was great")
    page.select_option("[name=state]", "undecided")
    for verdict in ("brittle", "garbled"):
        page.check(f"[name=verdict][value={verdict}]")
    page.reload()
    expect(page.locator("[name=verdict]:checked")).to_have_count(2)
    expect(listed).to_contain_text(["3", "4"])
    assert {"2", "5"}.isdisjoint(listed.all_text_contents())


def test_exporting_from_the_page(review):
    user = review(edits(4)).starts()
    page = user.page

    def downloaded(**choices):
        for name, value in choices.items():
            page.select_option(f"#export [name={name}]", value)
        with page.expect_download() as download:
            page.click("#export .primary")
        return Path(download.value.path()).read_text().splitlines()

    page.click("#open-export")
    page.click("#export .primary")
    user.sees("#exported", "No edit of the run is of that kind")
    page.click("#close-export")
    user.starts().presses("1a", then_at=2)
    user.presses("r", then_at=3)
    user.presses("aa", then_at=4)
    page.click("#open-export")
    user.sees("#exported", "No true label is known for 1 accepted edit.")
    assert list(map(json.loads, downloaded())) == [
        {"text": f"{AWFUL} 1", "label": "negative"},
        {"text": f"{AWFUL} 3", "label": None},
    ]
    table = downloaded(edits="all", other_labels="contrast", format=".csv")
    assert list(csv.reader(table))[1:] == [[f"{AWFUL} {n}", "negative"] for n in (1, 3, 4)]
    user.sees("#exported", "Exported 3 rows to edits.csv.")


def test_an_export_says_what_it_changed_and_takes_the_column_of_the_labels(review):
    row = {"text": GREAT, "topic": "positive"}
    user = review([flip(GREAT, "=1+1", input=row, field="text")])
    user.page.click("#open-export")
    for name, value in {"edits": "all", "other_labels": "contrast", "format": ".csv"}.items():
        user.page.select_option(f"#export [name={name}]", value)
    user.page.click("#export .primary")
    user.sees("#exported", 'before the edit: "topic"')
    user.sees("#exported", "1 cell got an apostrophe")
    user.page.fill("[name=label_field]", "topic")
    with user.page.expect_download() as download:
        user.page.click("#export .primary")
    assert download.value.path().read_text().split() == ["text,topic", "'=1+1,negative"]


def test_trying_a_row_can_be_undone(review):
    user = review([flip(f"{GREAT} {MARKUP}", AWFUL, id=MARKUP)])
    page = user.page
    page.click("#to-try")
    page.fill("[name=text]", "my own text")
    page.click("#to-review")
    user.presses("t")
    expect(page.locator("[name=text]")).to_have_value(f"{GREAT} {MARKUP}")
    page.click("#restore")
    expect(page.locator("[name=text]")).to_have_value("my own text")
    assert page.locator("img").count() == 0


@pytest.mark.parametrize(
    "model, settings, labels, shown",
    [
        (toys.three_way, {}, ["negative", "neutral", "positive"], "0.84 → 0.04"),
        (toys.topics, {"multi_label": True}, ["praise", "not praise"], "0.90 → 0.10"),
        (toys.stars, {"threshold": 3}, ["low", "high"], "4.5 → 1.5"),
    ],
    ids=["three labels", "multi-label", "one output"],
)
def test_each_kind_of_model(review, rewriting, model, settings, labels, shown):
    names = ["praise", "cast"] if model is toys.topics else labels
    overrides = {f"classifier.{name}": value for name, value in settings.items()}
    explainer = rewriting(model, names, judges=[], **overrides)
    user = review([explainer.explain(GREAT)], explainer)
    expect(user.page.locator("#true-labels button span")).to_have_text(labels)
    user.sees("#current", shown)
    user.starts().presses("c")
    user.sees("#judged", shown)
    user.page.keyboard.press("Escape")
    user.presses("2a")
    user.sees("#left", "All decided")
    assert user.stored() == {1: ("accepted", labels[1], None)}
    user.starts().presses("t")
    user.page.click("#go")
    user.sees("#result", shown)
    user.sees("#probabilities .predicted >> nth=1", shown.split()[0])


def test_error_rows_are_named_and_an_unfinished_run_grows(review, tmp_path):
    broken = Explanation(id="r7", status="error", message=f"ValueError: {MARKUP}")
    folder = StoredRun(write_run(tmp_path, [broken, Explanation(message="the text is empty.")]))
    folder.note(rows=3)
    user = review(tmp_path)
    user.sees("#nothing", "This run has no edit to review.")
    user.sees("#unfinished", "1 row to go")
    user.sees("#unedited", f"1 row failed, 1 row skippedRow r7: ValueError: {MARKUP}")
    folder.edits.append([flip(GREAT, AWFUL, index=2)])
    user.page.evaluate("dispatchEvent(new Event('focus'))")
    user.is_at(1)
    expect(user.page.locator("#unfinished")).to_be_hidden()
    user.starts().presses("r")
    assert user.stored() == {1: ("rejected", None, None)}


def test_a_comparison_shows_the_decisions_that_release_2_stored(review, tmp_path):
    for name in ("judged", "judged_compared"):
        shutil.copytree(RELEASE_2 / name, tmp_path / name)
    user = review(tmp_path / "judged_compared")
    user.sees("#left", "3 of 6 edits left")
    user.is_at(4)
    made = ["rejected", "accepted · labelled POSITIVE · corrected", "accepted · labelled NEGATIVE"]
    expect(user.page.locator("#edits :is(.accepted, .rejected) small")).to_contain_text(
        made, ignore_case=True
    )
    user.page.click("#edits li >> nth=1")
    user.sees("#current", "corrected")
    user.presses("x")
    assert user.stored()[2] == (None, None, "the plot was great.")
    assert Review(StoredRun(tmp_path / "judged")).edit(1)["decision"] == "accepted"
    outcome = next(record.outcome for record in user.folder.edits if record.outcome)
    user.sees("#verdicts", OUTCOMES[outcome][0])
