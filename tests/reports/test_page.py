"""The report in a real, headless Chromium."""

import pytest

from mice_allennlp import Explanation, compare, probe
from mice_allennlp.jobs.folder import RunFolder
from mice_allennlp.store.reporting import report
from tests import toys
from tests.reports.records import flip, write_run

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
            original_label="0",
            contrast_label="1",
            original_probs={"0": 0.8, "1": 0.2},
            edited_probs={"0": 0.4, "1": 0.6},
        ),
    ]


@pytest.fixture
def open_report(browser, tmp_path):
    problems = []

    def opened(records, **options):
        report(RunFolder(write_run(tmp_path, records)))
        page = browser.new_page(offline=True, **options)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda r: "report.html" in r.url or problems.append(r.url))
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield opened
    assert problems == []


def ids(page):
    return page.locator("article .id").all_text_contents()


@pytest.mark.parametrize(
    "control, value, expected",
    [
        ("#status", "not_flipped", ["failed"]),
        ("#status", "skipped", ["empty"]),
        ("#predicted", "negative", ["short"]),
        ("#contrast", "option 1", ["choice"]),
        ("#size", "0", [f"rating{n}" for n in range(10)]),
    ],
)
def test_filters(open_report, control, value, expected):
    page = open_report(records())
    page.select_option(control, value)
    assert ids(page) == expected


def test_search_the_models_mistakes_and_sorting(open_report):
    page = open_report(records())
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
    page = open_report(make())
    counts = page.evaluate(
        """() => Array.from(document.querySelectorAll("a .count"), (count) => {
            count.click();
            return [count.textContent, document.getElementById("count").textContent.split(" ")[0]];
        })"""
    )
    assert len(counts) > 5 and all(shown == listed for shown, listed in counts)
    assert page.locator("img, main script").count() == 0


def test_the_findings_lead_and_name_only_words_with_support(open_report):
    page = open_report(judged())
    findings = page.inner_text("#findings")
    assert (
        "6 brittle" in findings
        and "Possible shortcuts" in findings
        and "“7/10” (6 edits)" in findings
    )
    assert "good" not in findings and "median" in page.inner_text("#evidence")
    assert page.locator("article").first.bounding_box()["y"] < 1000


def test_a_view_and_a_row_can_be_linked_and_back_restores_the_controls(open_report):
    page = open_report(judged())
    page.select_option("#verdict", "brittle")
    page.select_option("#sort", "largest")
    page.get_by_role("link", name="rating3").click()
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


def test_a_row_says_why_it_did_not_flip_and_shows_every_label_unrounded(open_report):
    close = {"original_probs": {"positive": 0.501, "negative": 0.499, "third": 0.0}}
    close["edited_probs"] = {"positive": 0.4, "negative": 0.5004, "third": 0.0996}
    page = open_report(
        [flip("a", "b", **close), flip("a", "b", status="not_flipped", reason="calls")]
    )
    text = page.inner_text("#list")
    assert "negative 0.499 → 0.5004" in text and "third 0.00 → 0.10" in text
    assert "the calls ran out. Raise searcher.max_calls" in text


def test_focus_survives_every_action(open_report):
    page = open_report([*judged(), *(flip("a", "b") for _ in range(40))])
    for control in ("#more", ".fold", "#findings a:has-text('7/10')", "#chosen", "article .id"):
        page.locator(control).first.press("Enter")
        assert page.evaluate(
            "document.activeElement.checkVisibility() && document.activeElement.tagName"
        ) not in (False, "BODY"), control


def test_touch_targets_are_large_on_a_phone(open_report):
    page = open_report(
        judged(), viewport={"width": 390, "height": 700}, has_touch=True, is_mobile=True
    )
    page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
    boxes = [
        each.bounding_box()
        for each in page.locator(":is(a, button, select, summary, .check):visible").all()
    ]
    assert len(boxes) > 30 and all(min(box["width"], box["height"]) >= 44 for box in boxes)


def test_changes_are_marked_without_colour_and_long_stretches_fold(open_report):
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
    assert "by air (contrast)" in page.locator("article").last.inner_text()


def test_users_text_stays_text(open_report):
    page = open_report(records())
    assert page.title().startswith("MiCE") and page.locator("img, main script").count() == 0
    assert page.locator("article").nth(12).text_content().count(MARKUP) == 4


def test_a_narrow_dark_screen(open_report):
    wide = [*records(), flip("x" * 300, "y" * 300)]
    page = open_report(wide, viewport={"width": 340, "height": 640}, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 23, 27)"


def test_five_thousand_rows_are_shown_a_page_at_a_time(open_report):
    page = open_report([flip(f"good {n}", f"bad {n}") for n in range(5000)])
    page.click("#more")
    assert len(ids(page)) == 100
    page.fill("#search", "good 4999")
    assert ids(page) == ["4999"]
