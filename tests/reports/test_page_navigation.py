"""Moving about in the report: what stays in view, and what says why the list is as it is."""

import json

import pytest

from tests.reports import kinds
from tests.reports.pages import PHONE, assert_fits_a_phone, ids, unfold
from tests.reports.records import flip

LONG = " and so on" * 1500
SCREENS = pytest.mark.parametrize("screen", [{}, PHONE], ids=["desktop", "phone"])


def top(locator):
    return locator.bounding_box()["y"]


def is_in_view(locator):
    box = locator.bounding_box()
    return box["y"] >= -12 and box["y"] + box["height"] <= locator.page.viewport_size["height"]


def has_focus(locator):
    return locator.evaluate("each => each === document.activeElement")


def in_force(page):
    return page.locator("#chosen button").all_inner_texts()


@pytest.fixture
def audited(tmp_path):
    """The records of an audit whose `audit.json` is in place. One label is long enough to wrap."""
    audit, records = kinds.audit()
    audit["cues"][1]["text"] = "header lines, addresses and signatures of very many kinds, " * 2
    (tmp_path / "audit.json").write_text(json.dumps(audit))
    return records


@SCREENS
def test_an_opened_row_stays_where_it_is_and_can_be_closed(open_report, screen):
    page = open_report([flip("good" + LONG, "bad" + LONG) for _ in range(20)], **screen)
    first, second = (page.get_by_role("link", name=f"Row {n}", exact=True) for n in (0, 1))
    first.click()
    second.evaluate("link => link.scrollIntoView({block: 'center'})")
    before = top(second)
    second.click()
    assert page.locator("article.open .id").all_inner_texts() == ["1"]
    assert top(second) == pytest.approx(before, abs=1) and has_focus(second)

    close = page.get_by_role("button", name="Close")
    for way in (close.click, lambda: page.keyboard.press("Escape"), lambda: second.press("Enter")):
        page.evaluate("scrollBy(0, 1000)")
        assert is_in_view(close) and not is_in_view(second)
        way()
        assert page.locator("article.open").count() == 0 and "row=" not in page.url
        assert is_in_view(second) and has_focus(second)
        second.click()


def test_a_followed_finding_is_a_filter_that_shows_its_name(open_report, audited):
    page = open_report(audited)
    page.locator("#findings li:has-text('“caltech” pushes') a").first.click()
    page.select_option("#status", "skipped")
    page.reload()
    assert page.inner_text("#count") == "Nothing matches the filters."
    assert in_force(page) == ["“caltech” pushes toward positive.", "Status: skipped"]
    page.locator("#chosen button").first.click()
    assert ids(page) == ["3"] and in_force(page) == ["Status: skipped"]


def test_every_link_of_a_page_leaves_its_filters_in_sight(open_report):
    flips = [flip("a", "b", verdict=verdict) for verdict in ("brittle", "meaningful")]
    page = open_report([*flips, flip("a", "c", status="not_flipped", narrow=True)])
    unfold(page)
    for link in page.locator("section:not(#edits) a").all():
        link.click()
        assert in_force(page)
        while in_force(page):
            page.locator("#chosen button").first.click()
        assert len(ids(page)) == 3
    page.goto(page.url + "lines=1&colour=red&narrow=1&search=a")
    assert in_force(page) == ["The linked records", "colour: red", "Narrow", "Search: a"]


def test_the_most_confident_flip_leads_and_no_other_edit_comes_before_a_flip(open_report):
    edits = {"near": ("not_flipped", 0.89), "weak": ("flipped", 0.51), "far": ("not_flipped", 0.2)}
    edits |= {"sure": ("flipped", 0.8), "apart": ("skipped", 0.99)}
    page = open_report(
        [flip("a", "b", confidence=p, status=s, id=n) for n, (s, p) in edits.items()]
    )
    page.select_option("#sort", "confident")
    assert ids(page) == ["sure", "weak", "apart", "near", "far"]


def test_on_a_phone_no_bar_covers_its_label_and_examples_come_into_view(open_report, audited):
    page = open_report(audited, **PHONE)
    assert page.locator("#status").is_hidden()
    for _ in ("with the filters folded", "and unfolded"):
        page.locator("#findings li:has-text('“caltech” pushes') a").first.click()
        assert is_in_view(page.locator("article").first) and is_in_view(page.locator("#chosen"))
        assert_fits_a_phone(page)
    assert page.locator(".bar a").nth(1).bounding_box()["height"] > 60


def test_a_page_with_too_little_room_keeps_all_rows_of_a_confusion(
    open_report, tmp_path, monkeypatch
):
    monkeypatch.setattr("mice_allennlp.reports.page.MOST_RECORDS", 40)
    audit, records = kinds.audit()
    audit["confusions"][0] |= {"rows": 33, "records": [3, 36]}
    (tmp_path / "audit.json").write_text(json.dumps(audit))
    errors = [kinds.audit()[1][3] for _ in range(32)]
    page = open_report([*records, *errors, *(flip("a", "b") for _ in range(50))])
    page.get_by_role("link", name="See 33 examples").click()
    assert len(ids(page)) == 33
