"""The workbench in a real, headless Chromium."""

import re
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from playwright.sync_api import expect

from mice_allennlp import Explainer
from mice_allennlp.classifiers.prompts import ClassifierPrompt
from mice_allennlp.store.stored_run import StoredRun
from mice_allennlp.workbench.review import Review
from tests.reports.records import flip, write_run

MARKUP = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=120_000)


@pytest.fixture
def visit(browser):
    problems, pages = [], []

    def opened(url, **options):
        pages.append(page := browser.new_page(**options))
        page.on("pageerror", lambda error: problems.append(error))
        page.on(
            "request", lambda r: r.url.startswith(url.partition("#")[0]) or problems.append(r.url)
        )
        page.goto(url)
        return page

    yield opened
    for page in pages:
        page.close()
    assert problems == []


def test_typing_locking_aiming_and_going_on_from_an_edit(serve, visit, counting_explainer):
    served = serve(counting_explainer(labels=["negative", MARKUP]))
    page = visit(served.url, viewport={"width": 360, "height": 700})
    page.fill("textarea[name=text]", f"😀 {MARKUP} great and long")
    expect(page.locator("#probabilities")).to_have_text(f"negative0.18{MARKUP}0.82")
    page.locator("#words button", has_text="great").click()
    page.click("#go")
    expect(page.locator("#result .diff")).to_have_count(3)
    assert not any("great" in old for old in page.locator("#result del").all_text_contents())
    page.locator("#words button", has_text="long").dblclick()
    page.click("#go")
    expect(page.locator("#result del")).to_have_text(["long"])
    expect(page.locator("#go")).to_have_text("Ask")
    page.click(".take")
    expect(page.locator("#probabilities .predicted").first).to_have_text("negative")
    assert page.input_value("textarea:focus") == f"😀 {MARKUP} great and awful"
    assert page.locator("img, #title i").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_without_its_token_the_page_says_what_to_open(
    serve, visit, counting_explainer, monkeypatch
):
    monkeypatch.setenv("MICE_TOKEN", "a+b&c")
    served = serve(counting_explainer())
    page = visit(served.url.partition("#")[0])
    expect(page.locator("#error")).to_contain_text("Open the whole address")
    expect(page.locator("#try")).to_be_hidden()
    page.goto(served.url)
    expect(page.locator("textarea[name=text]")).to_be_visible()


def test_cancelling_and_closing_the_tab_stop_the_search(serve, visit, endless):
    served = serve(endless)
    page = visit(served.url)
    page.fill("textarea[name=text]", "great")
    for stop in (lambda: page.click("#go"), page.close):
        expect(page.locator("#go")).to_have_text("Ask")
        page.click("#go")
        expect(page.locator("#progress")).to_contain_text("batches scored")
        stop()
        served.wait_until(searching=False)


def test_a_pair_and_a_multiple_choice_question(serve, visit, bert, gpt, monkeypatch):
    plain = {"editor.type": "toy", "language_model": None}
    page = visit(serve(Explainer.load(bert, overrides=plain)).url)
    page.check("#pair")
    page.fill("[name=premise]", "the film was long.")
    page.fill("[name=hypothesis]", "the cast was great.")
    page.click("#go")
    expect(page.locator("#result .context")).to_have_text("premise: the film was long.")
    # The toy model knows no letters.
    monkeypatch.setattr(
        ClassifierPrompt, "answers", lambda _, e: ["new", "old", "long"][: len(e.labels)]
    )
    reader = Explainer.load(gpt, overrides={**plain, "classifier.prompt": "{article} {options}"})
    page = visit(serve(reader).url)
    page.fill("[name=article]", "the film was long.")
    page.fill("[name=options]", f"{MARKUP}\nold\n")
    expect(page.locator("#probabilities")).to_contain_text(MARKUP)
    assert page.locator("#contrast option").count() == 1


def test_reviewing_a_run_by_keyboard(serve, visit, counting_explainer, tmp_path):
    records = [flip(f"great {n} {MARKUP}", f"awful {n} {MARKUP}", id=MARKUP) for n in range(3)]
    folder = StoredRun(write_run(tmp_path, records))
    page = visit(serve(counting_explainer(), Review(folder)).url)
    expect(page.locator("#current")).to_be_focused()
    for key in "2arc":
        page.keyboard.press(key)
    page.fill("#corrected:focus", f"poor {MARKUP}")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#current:focus .corrected")).to_have_text(f"poor {MARKUP}")
    assert [tuple(folder.decisions().on(record)) for record in records] == [
        ("accepted", "negative", None),
        ("rejected", None, None),
        (None, None, f"poor {MARKUP}"),
    ]
    page.keyboard.press("k")
    page.keyboard.press("t")
    expect(page.locator("textarea[name=text]")).to_have_value(f"great 1 {MARKUP}")
    assert page.locator("img").count() == 0


def test_the_command_with_real_models(small_editor, visit):
    model = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    command = [Path(sys.executable).with_name("mice-serve"), model, "--port", "0"]
    # A background job inherits that Ctrl-C is ignored.
    heeding = partial(signal.signal, signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, preexec_fn=heeding
    ) as process:
        try:
            page = visit(re.search(r"http://127\S+", process.stdout.readline())[0])
            page.fill("textarea[name=text]", "The last scene is beautiful.")
            expect(page.locator("#probabilities .predicted").first).to_have_text("POSITIVE")
            page.click("#go")
            expect(page.locator("#result h3")).to_contain_text("meaningful")
            expect(page.locator("#result .diff")).to_have_count(3)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()
