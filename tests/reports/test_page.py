"""The report in a real, headless Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from mice_allennlp import Explanation
from mice_allennlp.runs.folder import RunFolder
from mice_allennlp.runs.reporting import report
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


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        assert not os.environ.get("CI"), "CI must have chromium"
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def open_report(browser, tmp_path):
    problems = []

    def opened(records, **options):
        report(RunFolder(write_run(tmp_path, records)))
        page = browser.new_page(offline=True, **options)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda r: r.url.endswith("report.html") or problems.append(r.url))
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
        ("#contrast", "1", ["choice"]),
        ("#size", "0.02", [f"rating{n}" for n in range(10)]),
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


def test_a_click_on_a_word_shows_the_edits_behind_it(open_report):
    page = open_report(records())
    for name in ("7/10", "7/10 → 4/10"):
        page.get_by_role("button", name=name, exact=True).click()
        assert ids(page) == [f"rating{n}" for n in range(10)]
        page.click("#chosen")
        assert len(ids(page)) == 15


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
    assert page.title().startswith("MiCE") and page.locator("#list img, #list script").count() == 0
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
