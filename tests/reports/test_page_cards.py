"""What one record's card says, in a browser."""

import json

import numpy as np
import pytest

from mice_allennlp import probe
from tests import toys
from tests.reports import kinds
from tests.reports.pages import (
    PHONE,
    assert_counts_are_lengths,
    assert_fits_a_phone,
    ids,
    text_of,
    unfold,
)
from tests.reports.records import flip

# For each element with text of its own, the colours that are painted from the page up to that text.
LAYERS = """(all) => {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    const painted = (layers) => {
        for (const [colour, opacity] of layers) {
            Object.assign(canvas, { fillStyle: colour, globalAlpha: opacity }).fillRect(0, 0, 1, 1);
        }
        return Array.from(canvas.getImageData(0, 0, 1, 1).data.slice(0, 3));
    };
    return all.map((each) => {
        const styles = [];
        for (let at = each; at; at = at.parentElement) styles.unshift(getComputedStyle(at));
        let opacity = 1;
        const ground = styles.map((style) => [style.backgroundColor, (opacity *= style.opacity)]);
        return [painted(ground), painted([...ground, [styles.at(-1).color, opacity]])];
    });
}"""


def least_contrast(locator):
    """WCAG's ratio, of each element's text to what lies behind it."""
    colours = np.array(locator.evaluate_all(LAYERS)) / 255
    linear = np.where(colours <= 0.04045, colours / 12.92, ((colours + 0.055) / 1.055) ** 2.4)
    light = linear @ [0.2126, 0.7152, 0.0722] + 0.05
    return (light.max(1) / light.min(1)).min()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_changed_words_and_small_print_have_contrast(open_report, scheme):
    verdicts = "brittle", "meaningful"
    page = open_report([flip("good", "bad", verdict=v) for v in verdicts], color_scheme=scheme)
    unfold(page)
    for place in ("#findings", "#list"):
        assert least_contrast(page.locator(f"{place} :is(del, ins)")) >= 7
    assert least_contrast(page.locator("a, p, span, dd, .tag, summary, code")) >= 4.5


def test_of_77_labels_those_that_matter_are_shown_and_the_rest_fold(open_report):
    rest = {f"intent {n}": 0.02 if n < 10 else 0.0 for n in range(74)}
    scores = {
        "original_probs": {**rest, "rival": 0.2, "negative": 0.05, "positive": 0.55},
        "edited_probs": {**rest, "rival": 0.2, "negative": 0.5, "positive": 0.1},
    }
    page = open_report([flip("a", "b", gold_label="intent 50", **scores)], **PHONE)
    shown = ["positive", "negative", "rival", "intent 50"]
    assert page.locator(".scores b:visible").all_inner_texts() == shown
    page.get_by_text("73 other labels").click()
    folded = text_of(page.locator(".other-labels"))
    assert "intent 9 0.02 → 0.02" in folded and "63 labels never reach 0.005" in folded
    assert_fits_a_phone(page)


def test_of_many_labels_one_that_an_edit_turns_off_is_shown(open_report):
    before = {"positive": 0.9, "side": 0.06} | {f"tag {n}": 0.8 for n in range(8)}
    fields = {"original_probs": before, "edited_probs": before | {"positive": 0.1, "side": 0.04}}
    fields |= {"thresholds": dict.fromkeys(before, 0.5) | {"side": 0.05}}
    page = open_report([flip("a", "b", "not positive", original_label="positive", **fields)])
    shown = ["positive", "tag 0", "tag 1", "side"]
    assert page.locator(".scores b:visible").all_inner_texts() == shown


def test_a_meaningful_alternative_stands_apart_from_a_brittle_flip(open_report):
    rewrite = flip("I loved it, truly", "I hated it, truly", confidence=0.95, verdict="meaningful")
    other = json.loads(rewrite.to_json())
    brittle = flip(rewrite.original, "I loved it, really", verdict="brittle", alternatives=[other])
    page = open_report([flip("a", "b"), brittle])
    page.select_option("#alternative", "meaningful")
    assert ids(page) == ["1"] and text_of(page.locator(".alternative")) == (
        "Alternative meaningful The first edit should not have changed the label. This one does "
        "speak for negative. positive 0.90 → 0.05 negative 0.10 → 0.95 minimality 0.200 "
        "I lovedhated it, truly"
    )


def test_a_card_says_which_sentences_the_model_ignored(open_report):
    left = ["A <b>joy</b>.", "Fine.", "Warm.", "Witty.", "Wise."]
    page = open_report([flip("good", "bad", unchanged=left[:count]) for count in (0, 1, 5)])
    assert page.locator("article .why").all_inner_texts() == [
        "The model ignores what still speaks for positive: “A <b>joy</b>.”",
        "The model ignores what still speaks for positive: “A <b>joy</b>.” “Fine.” and 3 more",
    ]


def test_the_advice_on_a_garbled_flip_names_flags(open_report):
    page = open_report([flip("a", "b", verdict="garbled", irreducible=True)])
    assert "Try another --editor or --contrast-label" in page.inner_text("article")


def brittle_model(texts):
    if any("boom" in text for text in texts):
        raise ValueError("no <b>booms</b>")
    return toys.counting(texts)


ROWS = [{"id": n, "text": text} for n, text in enumerate(["a great film", "a great boom", " "])]


@pytest.mark.parametrize("is_search", [True, False], ids=["search", "probe"])
def test_rows_that_really_failed_or_were_skipped_say_why(
    open_report, tmp_path, counting_explainer, is_search
):
    if is_search:
        found = counting_explainer(brittle_model).explain_many(ROWS)
    else:
        found = probe(brittle_model, ROWS, swap=kinds.SWAP, labels=["negative", "positive"])
    found.save(tmp_path)
    page = open_report(**PHONE)
    failed, skipped = (text_of(page.locator(f"[data-position='{n}']")) for n in (1, 2))
    assert failed.startswith("Row 1 error") and failed.endswith("a great boom")
    assert "ValueError: no <b>booms</b>" in failed
    assert skipped.startswith("Row 2 skipped") and "empty" in skipped
    page.click("li:has-text('1 row failed') a")
    assert ids(page) == ["1"]
    assert_fits_a_phone(page)
    assert_counts_are_lengths(page)
