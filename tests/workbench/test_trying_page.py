"""Trying texts in a real, headless Chromium."""

import logging
import re
import signal
import subprocess
import sys
import threading
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
from playwright.sync_api import expect

from mice_allennlp import Explainer
from mice_allennlp.classifiers.prompts import ClassifierPrompt
from mice_allennlp.concurrency.lazy import Lazy
from mice_allennlp.messages.steps import announce
from mice_allennlp.text.edits import Edit
from tests import toys
from tests.workbench.toys import MARKUP, Turning

TEXT = "textarea[name=text]"


def word(page, text, nth=0):
    return page.locator("#words button", has_text=text).nth(nth)


def test_typing_locking_aiming_and_going_on_from_an_edit(serve, visit, counting_explainer):
    page = visit(serve(counting_explainer(labels=["negative", MARKUP])).url, width=390)
    page.click("#go")
    expect(page.locator("#hint")).to_have_text("Type a text first.")
    page.fill(TEXT, f"😀 {MARKUP} great and long")
    expect(page.locator("#probabilities")).to_have_text(f"negative0.18{MARKUP}0.82")
    word(page, "great").click()
    page.click("#go")
    expect(page.locator("#result .diff")).to_have_count(3)
    assert not any("great" in old for old in page.locator("#result del").all_text_contents())
    word(page, "long").dblclick()
    page.click("#go")
    expect(page.locator("#result del")).to_have_text(["long"])
    expect(page.locator("#progress")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.click(".take")
    expect(page.locator("#probabilities .predicted").first).to_have_text("negative")
    assert page.input_value("textarea:focus") == f"😀 {MARKUP} great and awful"
    assert page.locator("img, #title i").count() == 0
    assert page.locator("#find option[value=complete]").count() == 0  # This editor cannot.


def test_a_mark_stays_on_its_word_and_goes_with_its_text(serve, visit, counting_explainer):
    page = visit(serve(counting_explainer()).url)

    def marks(count):
        expect(page.locator("#words button:visible")).to_have_count(count)
        found = page.locator("#words button").evaluate_all("all => all.map((b) => b.className)")
        return {place: state for place, state in enumerate(found) if state}

    page.fill(TEXT, "The music was good.")
    word(page, "good").click()
    word(page, "The").dblclick()
    page.press(TEXT, "Control+Home")
    page.keyboard.type("The plot was good. ")
    assert marks(10) == {5: "aimed", 8: "locked"}
    page.click("#clear-marks")
    assert marks(10) == {}
    word(page, "The").dblclick()
    page.fill(TEXT, "The soup was good.")
    assert marks(5) == {}


def test_nothing_of_the_old_text_stays_beside_a_new_one(serve, visit, counting_explainer):
    def fragile(texts):
        assert not any("boom" in text for text in texts), "it broke"
        return toys.counting(texts)

    page = visit(serve(counting_explainer(fragile)).url)
    page.fill(TEXT, "great")
    page.click("#go")
    expect(page.locator("#result")).to_be_visible()
    expect(word(page, "great")).to_be_visible()
    held = []
    page.route("**/api/score", lambda route: held.append(route))
    with page.expect_request("**/api/score"):
        page.fill(TEXT, "boom")
    assert not re.search(r"\d|great", page.inner_text("#try"))
    page.unroute("**/api/score")
    page.fill(TEXT, "boom!")
    expect(page.locator("#error")).to_contain_text("it broke")
    assert not re.search(r"\d|great|positive", page.inner_text("#try"))


def test_a_long_text_shows_what_the_model_reads(serve, visit, bert, counting_explainer):
    text = "the film was great. " * 9050
    page = visit(serve(Explainer.load(bert, overrides={"editor.type": "toy"})).url)
    page.fill(TEXT, text)
    # The model reads 62 pieces, and a sentence has 9 pieces in 5 words.
    expect(page.locator("#unread")).to_contain_text("only the first 138 of these 181,000 char")
    expect(page.locator("#words button")).to_have_count(34)
    page = visit(serve(counting_explainer()).url)
    page.fill(TEXT, "long " * 700)
    expect(page.locator("#words")).to_contain_text("(the first 600 words)")
    assert page.locator("#words button").count() == 600 and page.is_hidden("#unread")


def test_a_rewrite_shows_as_it_arrives_and_complete_edits_and_causes_are_offered(
    serve, visit, rewriting
):
    explainer = rewriting(**{"editor.free": 1})
    page = visit(serve(explainer).url)
    # With four sentences of praise there is no quick flip, which would be shown instead.
    page.fill(TEXT, " ".join(f"the {x} was great." for x in ("film", "plot", "cast", "film")))
    page.click("#go")
    expect(page.locator("#progress ins")).to_have_text(["awful"])
    assert page.is_hidden("#result")
    explainer.editor.turns.release(1000)
    expect(page.locator("#result .diff").first.locator("ins")).to_have_text(["awful"] * 2)
    page.select_option("#find", "complete")
    page.click("#go")
    expect(page.locator("#result ins:visible")).to_have_text(["awful"] * 4)
    page.fill(TEXT, "the film was great on monday.")
    page.select_option("#find", "cause")
    page.click("#go")
    expect(page.locator("#result del:visible").first).to_contain_text("monday")


def test_a_quick_flip_shows_until_the_rewrites_flip_the_label(serve, visit, rewriting):
    explainer = rewriting(**{"editor.free": 1})
    page = visit(serve(explainer).url)
    page.fill(TEXT, "the film was great. the plot was great. the cast was great.")
    page.click("#go")
    expect(page.locator("#progress")).to_contain_text("The best flip so far")
    expect(page.locator("#progress del")).to_contain_text(["great"] * 3)
    explainer.editor.turns.release(1000)
    expect(page.locator("#result .diff").first.locator("ins")).to_have_text(["awful"] * 2)


def test_the_quick_answer_shows_while_the_editor_loads(serve, visit, rewriting, caplog):
    caplog.set_level(logging.INFO, "mice_allennlp.messages.steps")
    explainer, may_load = rewriting(), threading.Event()

    def load():
        announce("Loading the editor, big")
        assert may_load.wait(60)
        return Turning()

    def search(problem, masker, editor):
        text = problem.unedited.text
        problem.attempt([Edit.between(text, f"{text} monday")])
        (miss,) = problem.attempt([Edit.between(text, f"{text} old")])
        problem.report(miss.edit)
        problem.watch.untimed(big)
        problem.attempt([Edit.between(text, text.replace("great", "awful"))])

    big, explainer.searcher.search = Lazy(load), search
    page = visit(serve(explainer).url)
    for text in ("the film was great.", "the cast was great."):
        page.fill(TEXT, text)
        page.click("#go")
        expect(page.locator("#progress")).to_contain_text("Loading the editor, big…")
        expect(page.locator("#progress")).to_contain_text(f"The best flip so far{text} monday")
        expect(word(page, text.split()[1])).to_be_visible()
        page.click("#progress button")
        expect(page.locator("#progress ins")).to_be_visible()
    page.click("#go")
    may_load.set()
    expect(page.locator("#result")).to_contain_text("awful")


def test_a_reload_keeps_each_tabs_text_and_question(serve, visit, counting_explainer):
    served = serve(counting_explainer())
    page = visit(served.url)
    page.fill(TEXT, "great and long")
    word(page, "long").click()
    page.select_option("#find", "any")
    other = visit(served.url)
    expect(other.locator(TEXT)).to_have_value("great and long")
    other.fill(TEXT, "another tab")
    page.reload()
    expect(page.locator("#words .locked")).to_have_text("long")
    assert (page.input_value(TEXT), page.input_value("#find")) == ("great and long", "any")
    page.click("#go")
    page.click(".take >> nth=0")
    page.fill(TEXT, "typed since")
    page.reload()
    for text in ("great and long", "typed since"):
        page.click("#restore")
        expect(page.locator(TEXT)).to_have_value(text)


def test_no_garbled_alternative_is_offered_and_advice_is_for_the_page(serve, visit, rewriting):
    explainer = rewriting()
    found = explainer.explain("the film was great.")
    garbled = {**vars(found), "edited": "$(", "verdict": "garbled"}
    answers = {
        "other": replace(found, alternatives=[garbled, vars(found)]),
        "garbled": replace(found, verdict="garbled"),
        "calls": replace(found, status="not_flipped", reason="calls"),
        "offensive": replace(found, status="not_flipped", reason="offensive"),
        "no_flip": replace(found, status="not_flipped", reason="no_flip"),
    }
    real = explainer.explain
    explainer.explain = lambda row, **options: answers.get(row["text"]) or real(row, **options)
    page = visit(serve(explainer).url)

    def result(text):
        page.fill(TEXT, text)
        page.click("#go")
        return page.locator("#result:visible").inner_text()

    assert "garbled" not in result("other") and page.locator(".take").count() == 2
    for text in ("garbled", "calls", "no_flip"):
        assert not re.search("searcher|calls|editor", result(text))
        assert page.is_visible("#result .notice")
    assert "start mice-serve with --allow-offensive" in result("offensive")
    assert "Start mice-serve with --language de" in result("Die Suppe war leider kalt.")


def test_without_its_token_the_page_says_what_to_open(
    serve, visit, counting_explainer, monkeypatch
):
    monkeypatch.setenv("MICE_TOKEN", "a+b&c")
    served = serve(counting_explainer())
    page = visit(served.url.partition("#")[0])
    expect(page.locator("#error")).to_contain_text("Open the whole address")
    expect(page.locator("#try")).to_be_hidden()
    page.goto(served.url)
    expect(page.locator(TEXT)).to_be_visible()


@pytest.mark.parametrize("how", ["cancel", "type", "close", "stop the server"])
def test_a_double_click_starts_one_search_and_each_way_out_stops_it(serve, visit, endless, how):
    served = serve(endless)
    page = visit(served.url)
    page.fill(TEXT, "great")
    expect(word(page, "great")).to_be_visible()  # The search is then the page's only request.
    page.dblclick("#go")
    expect(page.locator("#progress")).to_contain_text(re.compile(r"Searching… \d+ s"))
    served.wait_until(searching=True, waiting=0)
    if how == "stop the server":
        served.stop()
        expect(page.locator("#error")).to_contain_text("The server was stopped.")
        return
    ways = {"cancel": partial(page.click, "#progress button"), "close": page.close}
    ways.get(how, partial(page.press, TEXT, "!"))()
    served.wait_until(searching=False)


def test_a_pair_and_a_multiple_choice_question(serve, visit, bert, gpt, monkeypatch):
    plain = {"editor.type": "toy", "judges": []}
    page = visit(serve(Explainer.load(bert, overrides=plain)).url)
    page.fill(TEXT, "the cast was great.")
    page.check("#pair")
    page.fill("[name=premise]", "the film was long.")
    page.click("#go")
    expect(page.locator("#result")).to_contain_text("premise: the film was long.")
    expect(page.locator("#result del").first).to_contain_text("great")
    # The toy model knows no letters.
    monkeypatch.setattr(
        ClassifierPrompt, "answers", lambda _, e: ["new", "old", "long"][: len(e.labels)]
    )
    reader = Explainer.load(gpt, overrides={**plain, "classifier.prompt": "{article} {options}"})
    page = visit(serve(reader).url)
    page.fill("[name=article]", "the film was long.")
    page.click("#go")
    expect(page.locator("#hint")).to_contain_text("at least two options")
    page.fill("[name=options]", f"{MARKUP}\nold\n")
    expect(page.locator("#probabilities")).to_contain_text(MARKUP)
    assert page.locator("#contrast option").count() == 1
    page.click("#go")
    expect(page.locator("#result")).to_contain_text(MARKUP)


def test_ctrl_c_in_a_search_with_real_models(small_editor, visit):
    model = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    command = [Path(sys.executable).with_name("mice-serve"), model, "--port", "0"]
    # A background job inherits that Ctrl-C is ignored.
    heeding = partial(signal.signal, signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, preexec_fn=heeding
    ) as process:
        try:
            page = visit(re.search(r"http://127\S+", process.stdout.readline())[0])
            page.fill(TEXT, "The last scene is beautiful.")
            expect(page.locator("#probabilities .predicted").first).to_have_text("POSITIVE")
            page.click("#go")
            expect(page.locator("#result h3")).to_contain_text("NEGATIVE", timeout=120_000)
            page.fill(TEXT, "The last scene is beautiful, and the cast is superb. " * 30)
            expect(word(page, "superb")).to_be_visible()
            page.click("#go")
            expect(page.locator("#progress")).to_contain_text(re.compile(r"… \d+ s"))
            process.send_signal(signal.SIGINT)
            expect(page.locator("#error")).to_contain_text("The server was stopped.")
            assert process.wait(60) == 130
        finally:
            process.kill()
