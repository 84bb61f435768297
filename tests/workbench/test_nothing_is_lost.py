"""In a browser: nothing that a reviewer typed or decided is lost, or overwritten unawares."""

import pytest
from playwright.sync_api import expect

from mice_allennlp.store.stored_run import StoredRun
from mice_allennlp.workbench.review import Review
from tests.reports.records import flip, write_run
from tests.workbench.reviewer import AWFUL, GREAT, Reviewer, edits
from tests.workbench.toys import MARKUP

MINE = "the film was poor."


@pytest.fixture
def restart(serve, rewriting, monkeypatch):
    """Starts a server at a stopped one's port, with a new token."""
    monkeypatch.delenv("MICE_TOKEN", raising=False)
    return lambda user: serve(rewriting(), Review(StoredRun(user.folder.path)), user.served.port)


def test_a_conflict_shows_both_choices_until_it_is_answered(review, visit):
    first = review(edits(3))
    second = Reviewer(visit(first.served.url), first.served, first.folder)
    second.is_at(1)
    first.starts().presses("r", then_at=2)
    second.starts().presses("2a")
    both = "Stored: RejectedKeep the stored oneYours: Accepted and labelled “positive”"
    second.sees("#conflict", both)
    second.presses("a")
    second.page.keyboard.press("Enter")
    second.page.dblclick("#accepted")
    second.goes_to(2)
    second.sees("#unsaved", "Edit 1, accepted and labelled “positive”. It was changed elsewhere")
    second.page.reload()
    second.page.click("#unsaved >> text=Open")
    second.sees("#conflict", both)
    assert second.stored() == {1: ("rejected", None, None)}
    second.page.click("text=Replace it with mine")
    expect(second.page.locator("#conflict")).to_be_hidden()
    assert second.stored() == {1: ("accepted", "positive", None)}
    second.starts().presses("u")
    assert second.stored() == {1: ("rejected", None, None)}


def test_a_conflicting_correction_is_not_stored_by_leaving(review):
    user = review(edits(2))
    user.is_at(1)
    user.served.ask("/api/edits/0", {"text": "theirs"})
    user.corrects(MARKUP).page.keyboard.press("Control+Enter")
    expect(user.page.locator("#conflict .corrected")).to_have_text(["theirs", MARKUP])
    user.goes_to(2)
    user.sees("#unsaved .corrected", MARKUP)
    user.goes_to(1)
    user.page.click("text=Keep the stored one")
    expect(user.page.locator("#correction")).to_be_hidden()
    assert user.stored() == {1: (None, None, "theirs")}
    user.page.click("#undo")
    expect(user.page.locator("#corrected")).to_have_value(MARKUP)
    user.page.click("text=Replace it with mine")
    user.sees("#others", "theirs")
    assert user.stored() == {1: (None, None, MARKUP)} and user.page.locator("img").count() == 0


def test_repeating_a_choice_that_was_changed_elsewhere_is_a_conflict_and_agreeing_is_none(review):
    user = review(edits(2)).starts()
    user.served.ask("/api/edits/0", {"decision": "accepted"})
    user.presses("a")
    user.sees("#said", "Edit 1 is accepted.")
    user.served.ask("/api/edits/0", {"decision": "rejected"})
    user.presses("a1")
    user.sees("#conflict", "Yours: Accepted and labelled “negative”")
    assert user.stored() == {1: ("rejected", None, None)}


def test_typing_decides_nothing(review):
    user = review(edits(2)).starts()
    user.presses("1")
    user.sees("#said", "labelled")
    for typed in ("dreary", "extra", "rare", "awful", "ugly", "terrible", "raw", "a 2nd", "10/10"):
        user.page.click("#current .diff")
        user.page.keyboard.type(typed, delay=20)
    user.sees("#said", "Typing decides nothing.")
    assert user.stored() == {1: (None, "negative", None)}
    assert len(user.folder.decisions_file.read_text().splitlines()) == 1


@pytest.mark.parametrize("tag, typed", [("ins", "dreary"), ("del", "extra")])
def test_typing_over_a_word_corrects_it(review, tag, typed):
    user = review([flip(f"{AWFUL} {GREAT}", f"{AWFUL} {AWFUL}")])
    user.page.dblclick(f"#current {tag}")
    user.presses(typed)
    expect(user.page.locator("#corrected")).to_have_value(f"{AWFUL} the film was {typed}.")
    assert user.stored() == {1: (None, None, f"{AWFUL} the film was {typed}.")}


def test_no_key_destroys_handwritten_text(review):
    user = review(edits(2))
    page, box = user.page, user.page.locator("#corrected:visible")
    user.is_at(1)
    user.corrects(MINE).page.keyboard.press("Escape")
    user.sees("#unsaved", MINE)
    user.presses("n")
    user.sees("#said", "Save or discard your correction first.")
    page.click("#discard")
    expect(box).to_have_count(0)
    user.presses("u")
    expect(box).to_have_value(MINE)
    user.presses("a")
    user.sees("#said", "corrected and accepted")
    user.presses("x")
    assert user.stored() == {1: (None, None, MINE)}
    user.starts().presses("u")
    assert user.stored() == {}
    page.evaluate("localStorage.clear()")
    page.reload()
    page.click("text=An earlier correction")
    page.click("text=Use this text")
    page.click("#correction >> text=Save")
    assert user.stored() == {1: (None, None, MINE)}


def test_a_double_click_on_accept_still_asks_for_the_label(review):
    user = review(edits(2))
    user.is_at(1)
    user.page.dblclick("#accepted", delay=50)
    user.page.wait_for_timeout(600)
    user.sees("#said", "Give its true label")
    user.is_at(1)


def test_a_correction_past_the_limit_is_kept_and_not_saved(review):
    user = review(edits(2))
    user.is_at(1)
    user.corrects("long text " * 20_001).page.click("#accepted")
    user.sees("#error", "the limit is 200,000")
    user.sees("#unsaved", "Edit 1, corrected and accepted")
    assert user.stored() == {}
    user.page.fill("#corrected", MINE)
    user.page.keyboard.press("Control+Enter")
    assert user.stored() == {1: ("accepted", None, MINE)}


def test_the_place_and_the_filters_outlast_a_restart_and_the_old_token_does_not(
    review, visit, restart
):
    user = review(edits(12))
    user.page.check("[name=verdict][value=brittle]")
    user.is_at(3)
    user.presses("r", then_at=6)
    user.presses("j", then_at=9)
    bookmark = user.page.url
    user.served.stop()
    again = restart(user)
    user.page.reload()
    user.sees("#error", "Open the whole address that it printed last.")
    user.page.close()
    for url in (again.url, bookmark):
        user.page = visit(url)
        user.is_at(9)
        expect(user.page.locator("#edits li")).to_have_count(4)
    assert again.ask("/api/model", Authorization=f"Bearer {user.served.token}")[0] == 401
    files = [file.read_text() for file in user.folder.path.iterdir()]
    assert not any(token in text for text in files for token in (again.token, user.served.token))


@pytest.mark.parametrize("where", ["the same tab", "a new tab"])
def test_what_was_not_saved_is_named_and_outlasts_a_restart(review, visit, restart, where):
    user = review(edits(3))
    user.is_at(1)
    user.corrects(MINE).served.stop()
    user.page.click("#accepted")
    user.sees("#error", "The server does not answer")
    user.page.click("#choices [data-key=j]")
    user.sees("#unsaved", "Not saved: Edit 1, corrected and accepted.")
    user.sees("#unsaved .corrected", MINE)
    url = restart(user).url
    if where == "a new tab":
        Reviewer(visit(url), user.served, user.folder).sees("#unsaved", MINE)
    else:
        with user.page.expect_event("load"):
            user.page.goto(url)
        user.is_at(2)
    user.page.click("#open-export")
    user.sees("#exported", "Your work on 1 edit is not saved")
    user.page.click("#close-export")
    user.page.click("#unsaved button:text-is('Save')")
    expect(user.page.locator("#unsaved")).to_be_hidden()
    assert user.stored() == {1: ("accepted", None, MINE)}


def test_a_draft_can_be_copied_after_its_edit_is_gone(review, restart):
    user = review(edits(1))
    user.is_at(1)
    user.corrects(MINE).served.stop()
    write_run(user.folder.path, [flip(GREAT, "the film was old.")])
    user.page.goto(restart(user).url)
    user.sees("#unsaved", "An edit that the run no longer has")
    user.sees("#unsaved .corrected", MINE)


def test_two_tabs_share_one_draft(review, visit):
    first = review(edits(2))
    second = Reviewer(visit(first.served.url), first.served, first.folder)
    second.is_at(1)
    first.corrects(MINE)
    expect(second.page.locator("#corrected")).to_have_value(MINE)
    second.goes_to(2)
    assert second.stored() == {}
    first.page.click("#accepted")
    expect(second.page.locator("#unsaved")).to_be_hidden()
    second.sees("#edits .accepted", "corrected")
