"""In a browser: reviewing pairs, multiple choice, many labels, and a run with rows that failed."""

import json

import numpy as np
from playwright.sync_api import expect

from mice_allennlp import Explainer
from mice_allennlp.classifiers.prompts import ClassifierPrompt
from mice_allennlp.trials.recording import with_few_labels
from tests.workbench.reviewer import AWFUL, GREAT
from tests.workbench.toys import MARKUP, biased

PLAIN = {"editor.type": "toy", "judges": []}
TOPICS = [f"topic {letter}" for letter in "abcdefghijklmnopqr"]


def exported(user):
    user.page.click("#open-export")
    with user.page.expect_download() as download:
        user.page.click("#export .primary")
    return [json.loads(line) for line in download.value.path().read_text().splitlines()]


def test_a_pair(review, bert):
    explainer = Explainer.load(bert, overrides=PLAIN)
    row = {"premise": "the plot was long.", "hypothesis": GREAT}
    user = review([explainer.explain(row)], explainer)
    user.sees("#current", "premise: the plot was long.")
    corrected = {**row, "hypothesis": "the cast was awful."}
    user.corrects(corrected["hypothesis"]).page.click("#true-labels button >> nth=0")
    user.page.click("#accepted")
    label, score = next(iter(explainer.score([corrected])[0].items()))
    user.sees("#current .scores", f"→ {score:.2f}")
    user.sees("#current", "premise: the plot was long.")
    assert exported(user) == [{**corrected, "label": label}]
    user.page.click("#close-export")
    user.page.click("[data-key=t]")
    expect(user.page.locator("[name=premise]")).to_have_value(row["premise"])


def test_multiple_choice(review, gpt, monkeypatch):
    # The toy model knows no letters.
    monkeypatch.setattr(ClassifierPrompt, "answers", lambda *_: ["new", "old", "long"])
    prompt = "{article} {question} {options}"
    explainer = Explainer.load(gpt, overrides={**PLAIN, "classifier.prompt": prompt})
    row = {"article": GREAT, "question": "How was it?", "options": ["Bad", MARKUP, "Good"]}
    user = review([explainer.judged(row, AWFUL)], explainer)
    expect(user.page.locator("#true-labels button span")).to_have_text(row["options"])
    user.sees("#current", "How was it?")
    user.corrects("the film was old.").sees("#judged ins", "old")
    user.page.click("#accepted")
    user.presses("3")
    user.sees("#said", "corrected, accepted and labelled “Good”")
    (written,) = exported(user)
    assert (written["article"], written["options"]) == ("the film was old.", row["options"])
    assert int(written["label"]) == 2 and user.page.locator("img").count() == 0


def test_more_than_nine_labels(review, rewriting):
    def topics(texts):
        odds = np.ones((len(texts), len(TOPICS))) / np.arange(1, len(TOPICS) + 1)
        odds[:, 1] += [9 * ("awful" in text) for text in texts]
        return odds / odds.sum(1, keepdims=True)

    explainer = rewriting(topics, TOPICS, judges=[])
    records = [explainer.judged(f"{GREAT} {n}", f"{AWFUL} {n}") for n in range(3)]
    user = review([*records[:2], with_few_labels(records[2])], explainer).starts()
    expect(user.page.locator("#true-labels button span")).to_have_text(TOPICS[:2])
    user.presses("a2", then_at=2)
    user.page.focus("#true-labels select")
    user.presses("topic r")  # Each of its letters moves the menu, and the last is a key.
    user.page.keyboard.press("Enter")
    user.sees("#said", "Edit 2 is labelled “topic r”. Now accept or reject it.")
    user.presses("a", then_at=3)
    user.page.select_option("#true-labels select", "topic q")  # Its record has no score for it.
    user.page.click("#accepted")
    assert [row["label"] for row in exported(user)] == ["topic b", "topic r", "topic q"]
    assert len(user.folder.decisions_file.read_text().splitlines()) == 6


def test_rows_that_failed_or_were_skipped_are_named_with_their_reasons(review, rewriting):
    def fragile(texts):
        if any("boom" in text for text in texts):
            raise ValueError(MARKUP)
        return biased(texts)

    explainer = rewriting(fragile)
    texts = {"good": GREAT, "empty": " ", "long": "a " * 100_001, "old": "the film was awful. " * 2}
    rows = [{"id": name, "text": text} for name, text in texts.items()]
    explainer.explain_many(rows[:1] * 3, progress=False)  # The model is checked on its first rows.
    rows.append({"id": "broken", "text": "the film was boom."})
    user = review(list(explainer.explain_many(rows, progress=False)), explainer)
    user.page.click("text=With no edit: 1 row failed, 2 rows skipped")
    reasons = [MARKUP, "Row empty: the text is empty.", "Row long: the row has 200,002 characters"]
    expect(user.page.locator("#unedited li:visible")).to_contain_text(reasons)
    user.starts().presses("1a", then_at=2)
    user.presses("r")
    user.sees("#left", "All decided")
    assert exported(user) == [{"id": "good", "text": AWFUL, "label": "negative"}]
