"""The report in a real, headless Chromium."""

import json

import pytest

from mice_allennlp import Explanation, audit, compare, probe
from tests import toys
from tests.reports import kinds
from tests.reports.pages import PHONE, assert_counts_are_lengths, assert_fits_a_phone, ids, unfold
from tests.reports.records import flip

FILLER = " and so on" * 30 + " hidden treasure" + " and so on" * 30
MARKUP = (
    "</p></script><script>document.title = 'run'</script><img src=x onerror=alert(1)> \" {{ 1 }}"
)


def records():
    return [
        *(flip("rated 7/10" + FILLER, "rated 4/10" + FILLER, id=f"rating{n}") for n in range(10)),
        flip("a dull film", "a fine film", "positive", 0.99, id="short", gold_label="positive"),
        flip("one two", "three four", status="not_flipped", confidence=0.2, id="failed"),
        flip(MARKUP + " good", MARKUP + " <b>", id=MARKUP, context={MARKUP: MARKUP}),
        Explanation(id="empty", message="the text is empty."),
        flip(
            "Tom ran home",
            "Tom flew home",
            id="choice",
            context={"question": "How?", "options": ["on foot", "by air"]},
            options_key="options",
            original_label="0",
            contrast_label="1",
            original_probs={"0": 0.8, "1": 0.2},
            edited_probs={"0": 0.4, "1": 0.6},
        ),
    ]


def test_filtering_searching_and_sorting(open_report):
    page = open_report(records())
    for control, value, expected in [
        ("#status", "not_flipped", ["failed"]),
        ("#status", "skipped", ["empty"]),
        ("#predicted", "negative", ["short"]),
        ("#contrast", "option 1", ["choice"]),
        ("#size", "up to 1%", [f"rating{n}" for n in range(10)]),
    ]:
        page.select_option(control, value)
        assert ids(page) == expected
        page.click("#clear")
    for query, count in [("A Dull Film", 1), ("a fine film", 1), ("treasure", 10), ("by air", 1)]:
        page.fill("#search", query)
        assert len(ids(page)) == count
    page.fill("#search", "")
    page.check("#wrong")
    assert ids(page) == ["short"]
    page.uncheck("#wrong")
    for order, first in [("largest", "failed"), ("confident", "short"), ("smallest", "rating0")]:
        page.select_option("#sort", order)
        assert (ids(page)[0], ids(page)[-1]) == (first, "empty")


def judged():
    found = records()
    for number, record in enumerate(found[:11]):
        record.verdict, record.narrow = "brittle" if number < 6 else "meaningful", number == 0
    return [*found, flip("good, good" + FILLER, "bad, bad" + FILLER, verdict="garbled")]


def probed():
    texts = ["a great film", "great, and fine", "awful " + MARKUP, "nothing"] * 3
    swap = {MARKUP: ["great", "fine"], "bad": ["awful"]}
    return list(probe(toys.counting, texts, "typos", swap=swap, labels=["negative", MARKUP]))


def compared():
    return list(compare(probed(), lambda t: toys.counting(t)[:, ::-1], labels=["negative", MARKUP]))


@pytest.mark.parametrize("make", [judged, probed, compared])
def test_every_count_is_the_length_of_the_list_that_it_opens(open_report, make):
    page = open_report(make(), **PHONE)
    assert_fits_a_phone(page)
    assert_counts_are_lengths(page)
    assert page.locator("img, main script").count() == 0


@pytest.mark.parametrize(
    "make, first_card",
    [
        (kinds.pairs, ["flipped: entailment → neutral", "hypothesis: a great cast", "premise:"]),
        (kinds.choices, ["flipped: option 0 → option 1", "Was it good?", "no (contrast)"]),
        (kinds.three_labels, ["flipped: positive → neutral", "negative 0.11 → 0.21"]),
        (kinds.multi_label, ["flipped: praise → not praise", "praise 0.90 → 0.10", "film 0.80"]),
        (kinds.one_output, ["flipped: high → low", "output 4 → 2"]),
    ],
)
def test_each_kind_of_model_has_a_readable_report(open_report, tmp_path, make, first_card):
    make().save(tmp_path)
    page = open_report(**PHONE)
    card = page.locator("article").first.inner_text()
    assert [text for text in first_card if text not in card] == []
    assert "None" not in page.inner_text("body")
    assert_fits_a_phone(page)
    assert_counts_are_lengths(page)


def test_an_unfinished_run_says_so_and_leads_to_its_errors(open_report, tmp_path):
    (tmp_path / "run.json").write_text('{"format_version": 1, "rows": 9}')
    failed = Explanation(id="bad", status="error", original="boom", message="ValueError: boom")
    page = open_report([failed, flip("good", "bad", id="fine")])
    assert "2 of 9 rows are done" in page.inner_text("header") and ids(page) == ["fine", "bad"]
    page.click("li:has-text('1 row failed with an error') a")
    assert ids(page) == ["bad"] and "ValueError: boom" in page.inner_text("article")


def test_a_probes_failures_lead_the_list_and_untouched_rows_end_it(open_report, tmp_path):
    texts = ["nothing here", "great, great and French", "a great film", "nothing there"]
    swap = {"good": ["great"], "bad": ["awful"]}
    labels = ["negative", "positive"]
    probe(toys.counting, texts, "nationality", swap=swap, labels=labels).save(tmp_path)
    page = open_report()
    assert ids(page)[:3] == ["1", "2", "1"]
    assert page.inner_text("#count") == "17 edits, and 5 records with no edit."
    page.select_option("#probe", "nationality")
    page.select_option("#status", "skipped")
    assert ids(page) == ["0", "2", "3"]


def test_a_card_says_what_happened_to_its_row(open_report):
    pair = {"field": "hypothesis", "context": {"premise": "A dog runs."}}
    close = {"original_probs": {"positive": 0.501, "negative": 0.499, "third": 0.0}}
    close["edited_probs"] = {"positive": 0.4, "negative": 0.5004, "third": 0.0996}
    cards = [
        (
            flip("It is wet", "It is dry", status="not_flipped", confidence=0.2, **pair),
            ["stays positive aimed at negative", "premise: A dog runs. hypothesis: It is wet"],
        ),
        (
            kinds.misled(),
            ["misled by “caltech” into positive. Without it, it says negative, the gold label"],
        ),
        (
            flip("good", "poor", reader_label="positive"),
            ["reader gives the edited text the label positive, unlike the model"],
        ),
        (flip("a", "b", **close), ["negative 0.499 → 0.5004", "third 0.00 → 0.10"]),
        (flip("a", "b", status="not_flipped", reason="calls"), ["ran out. Allow more, as with -o"]),
    ]
    shown = open_report([record for record, _ in cards]).locator("article").all_inner_texts()
    for text, (_, parts) in zip(shown, cards, strict=True):
        assert [part for part in parts if part not in " ".join(text.split())] == []


def test_an_audit_leads_with_its_answer_and_draws_it_to_scale(open_report, tmp_path):
    stored, found = kinds.audit()
    stored["cues"][2]["text"] = stored["cues"][2]["command"] = MARKUP
    (tmp_path / "audit.json").write_text(json.dumps(stored))
    page = open_report(found, **PHONE)
    assert "“caltech”" in page.locator("#findings li").nth(1).inner_text()
    widths = [bar.bounding_box()["width"] for bar in page.locator(".track .whole").all()]
    assert widths[0] / widths[1] == pytest.approx(0.2 / 0.1, abs=0.02)
    page.get_by_role("link", name="“caltech” toward positive").click()
    assert ids(page) == ["2", "0", "1"]
    assert page.locator("img, main script").count() == 0
    assert_fits_a_phone(page)
    assert_counts_are_lengths(page)


def test_back_returns_to_the_link_that_was_followed(open_report):
    page = open_report([*judged(), *(flip("a", "b") for _ in range(40))], **PHONE)
    link = page.locator("#findings a").first
    link.click()
    page.go_back()
    assert link.evaluate("link => link === document.activeElement")
    assert 0 <= link.bounding_box()["y"] < 700


def test_an_id_finds_its_row_and_an_empty_list_offers_a_way_out(open_report):
    page = open_report([flip(f"good in 19{n}", "bad", id=n) for n in range(60)])
    for query in ("19", "Row 19"):
        page.fill("#search", query)
        assert ids(page)[0] == "19"
    page.fill("#search", "unheard of")
    assert page.inner_text("#count") == "Nothing matches the filters."
    page.click("#clear")
    assert page.inner_text("#count") == "60 edits."
    page.evaluate("location.hash = 'row=55&status=error'")
    page.get_by_text("The filters hide the linked row.").wait_for()
    page.click("#clear")
    assert page.inner_text("article.open:focus .id") == "55"
    page.evaluate("location.hash = 'row=99'")
    page.get_by_text("The linked row is not in this report.").wait_for()


def test_a_page_with_too_little_room_keeps_the_findings_examples(open_report, monkeypatch):
    monkeypatch.setattr("mice_allennlp.reports.page.MOST_RECORDS", 5)
    page = open_report([*(flip("a", "b") for _ in range(20)), flip("a", "c", verdict="brittle")])
    page.click("li:has-text('1 flip is brittle') a")
    assert ids(page) == ["20"] and "room for 5 of 21 records" in page.inner_text("#edits")


def test_a_view_and_a_row_can_be_linked_and_back_restores_the_controls(open_report):
    page = open_report(judged())
    page.select_option("#verdict", "brittle")
    page.select_option("#sort", "largest")
    page.get_by_role("link", name="Row rating3").click()
    page.reload()
    assert len(ids(page)) == 6 and page.input_value("#sort") == "largest"
    assert "treasure" in page.inner_text("article.open:focus")
    for _ in range(3):
        page.go_back()
    assert (page.input_value("#verdict"), page.input_value("#sort"), len(ids(page))) == ("", "", 16)


def test_search_opens_folds_and_ignores_accents_and_quotes(open_report):
    page = open_report(
        [*records(), flip("Amélie’s “café” is good", "Amélie’s “café” is bad", id="é")]
    )
    page.fill("#search", 'amelie\'s "CAFE"')
    assert ids(page) == ["é"]
    assert page.evaluate("String([...CSS.highlights.get('match')][0])") == "Amélie’s “café”"
    page.fill("#search", "hidden treasure")
    assert "hidden treasure" in page.locator("article").first.inner_text()


def test_focus_survives_every_action(open_report):
    page = open_report([*judged(), *(flip("a", "b") for _ in range(40))])
    follow = "#findings a"
    steps = "#more", ".fold", ".close", follow, "#chosen button", follow, "#clear", "article a"
    for control in steps:
        page.locator(control).first.press("Enter")
        assert page.evaluate(
            "document.activeElement.checkVisibility() && document.activeElement.tagName"
        ) not in (False, "BODY"), control


def test_a_narrow_dark_phone_has_large_targets_and_does_not_scroll_sideways(open_report):
    narrow = {**PHONE, "viewport": {"width": 340, "height": 640}, "color_scheme": "dark"}
    page = open_report([*judged(), flip("x" * 300, "y" * 300)], **narrow)
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 23, 27)"
    page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
    boxes = page.locator(":is(a, button, select, summary, .check):visible").evaluate_all(
        "all => all.map((each) => each.getBoundingClientRect().toJSON())"
    )
    assert len(boxes) > 30 and all(min(box["width"], box["height"]) >= 44 for box in boxes)


def test_changes_are_marked_without_colour_long_stretches_fold_and_text_stays_text(open_report):
    page = open_report(records())
    first = page.locator("article").first
    lines = [
        first.locator(tag).evaluate("e => getComputedStyle(e).textDecorationLine")
        for tag in ("del", "ins")
    ]
    assert lines == ["line-through", "underline"]
    assert "treasure" not in first.inner_text() and "negative 0.10 → 0.75" in first.inner_text()
    first.locator(".fold").click()
    assert "treasure" in first.inner_text()
    first.get_by_role("button", name="Close").click()
    assert "treasure" not in first.inner_text()
    assert "by air (contrast)" in page.locator("article").nth(13).inner_text()
    assert page.title().startswith("MiCE") and page.locator("img, main script").count() == 0
    assert page.locator("article").nth(12).text_content().count(MARKUP) == 4


def test_many_rows_are_shown_a_page_at_a_time(open_report):
    page = open_report([flip(f"good {n}", f"bad {n}") for n in range(120)])
    page.click("#more")
    assert len(ids(page)) == 100
    page.fill("#search", "good 119")
    assert ids(page) == ["119"]


def test_a_real_audit_lists_every_row_of_a_confusion_and_a_probe_that_matched_none(
    open_report, tmp_path
):
    rows = [{"text": f"a great film, part {n}", "label": "negative"} for n in range(33)]
    rows += toys.reviews(40)
    quick = {"judges": [], "audit.cues": 0}
    audit(toys.counting, rows, labels=["negative", "positive"], overrides=quick).save(tmp_path)
    page = open_report()
    assert "Nationality: it matches no row" in page.inner_text("#findings")
    page.click("li:has-text('The model says positive for 33 of') a")
    assert sorted(map(int, ids(page))) == [*range(33)]


def test_a_minimality_above_1_is_not_called_a_share(open_report):
    page = open_report([flip("so good", "it is not any good")])
    unfold(page)
    figure = page.inner_text(".figures div:has(dt:text-is('minimality'))")
    assert "2.000" in figure and "share" not in figure + page.inner_text(".charts")
