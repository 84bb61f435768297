import tarfile
from itertools import islice

import numpy as np
import pytest

from mice_allennlp import Edit, Explainer, Span
from mice_allennlp.dataset_readers import RowSource
from mice_allennlp.text.languages import other_language, prevailing_language
from mice_allennlp.text.protection import Protection
from mice_allennlp.text.words import minimality, sentence_spans, word_spans

CHINESE = "这部电影非常精彩。我喜欢它的音乐！"


def test_words_and_sentences_in_scripts_without_spaces():
    assert {"电影", "非常", "精彩", "音乐"} <= {span.of(CHINESE) for span in word_spans(CHINESE)}
    assert [s.of(CHINESE) for s in sentence_spans(CHINESE)] == [
        "这部电影非常精彩。",
        "我喜欢它的音乐！",
    ]
    for text, word in [("𠮷野家の映画は面白い", "映画"), ("ฉันชอบอาหารไทย", "อาหาร")]:
        assert word in [span.of(text) for span in word_spans(text)]


def test_edits_protection_and_minimality_go_by_those_words():
    assert (
        Edit(CHINESE)
        .filled([Span(4, 6), Span(6, 8)], ["", "无聊"])
        .text.startswith("这部电影无聊。")
    )
    assert Protection(["电影"]).spans_in(CHINESE) == [Span(2, 4)]
    assert Protection(["film"]).spans_in("films, 好film了") == [Span(8, 12)]
    assert minimality("电影非常精彩。", "电影非常无聊。") == 1 / 4
    assert minimality("Größe, né? 한국어 영화", "Größe, né? 한국어 책") == 1 / 6


@pytest.mark.parametrize(
    "text, language",
    [
        ("Der Film war wirklich schön, und die Musik auch.", "de"),
        ("La película es muy buena y los actores también.", "es"),
        (CHINESE, "zh"),
        ("Die Suppe war kalt.", "de"),
        ("DER FILM WAR SCHLECHT.<br />", "de"),
        ("Der Film war wirklich great, und die Musik war es auch.", "de"),
        ("太差了", "zh"),
        ("재미없어요", "ko"),
        ("Chakula kilikuwa kitamu sana na huduma ilikuwa nzuri", "sw"),
        ("A dull film.", None),
        ("call maria de la cruz", None),
        ("a la carte menu", None),
        ("From: jk@informatik.uni-kiel.example (Juergen Koenigsberger)", None),
        ("der_wert = die_liste[ist_leer] if nicht_da else 0", None),
        ("α = β + γ", None),
        ("ಠ_ಠ", None),
        ("A terrible scene 😴 — 退屈", None),
        (
            "As Goethe put it, das ist der Weisheit letzter Schluss, and he was right about it.",
            None,
        ),
        ("Pedro Almodóvar directs Antonio Banderas in La Mancha.", None),
        ("lol ur so bad at this m8", None),
    ],
)
def test_telling_another_language(text, language):
    assert other_language(text) == language


@pytest.mark.parametrize(
    "texts, language",
    [
        (["Sehr gut", "Nie wieder!", "", "Leider langweilig."], "de"),
        (["Der Film war wirklich schön, und die Musik auch. " * 9, "Fine.", "A dull film."], None),
        (["ok", "meh", "no internet", "terrible service", "deja vu"], None),
        (["play la vie en rose", "order chili con carne", "weather in rio de janeiro"], None),
        ([], None),
    ],
)
def test_telling_the_language_of_many_texts(texts, language):
    assert prevailing_language(texts) == language


def test_real_english_is_not_taken_for_another_language(shared):
    texts = [row["text"] for _, row in RowSource(f"{shared}/inputs/hard_rows.jsonl")]
    texts += (shared / "data/snli_dev.tsv").read_text().replace("\n", "\t").split("\t")
    with tarfile.open(shared / "data/20news-bydate-sample.tar.gz") as posts:
        for post in islice(posts, 300):
            texts += posts.extractfile(post).read().decode("latin-1").split("\n\n")[0].split("\n")
    assert len(texts) > 2000 and not [text for text in texts if other_language(text)]


@pytest.mark.parametrize(
    "language, text, cue, kept, opposites",
    [
        ("de", "Der Film war sehr gut, finde ich.", "gut", "Film", ["schlecht", "langweilig"]),
        (
            "es",
            "La película es muy buena, en mi opinión.",
            "buena",
            "película",
            ["mala", "aburrida"],
        ),
        ("zh", "我觉得这部电影非常精彩。", "精彩", "电影", ["糟糕", "无聊", "失望", "差"]),
    ],
)
def test_word_sized_edits_in_the_same_language(shared, language, text, cue, kept, opposites):
    def rule(texts):
        liked = np.array(
            [0.3 + 0.6 * (cue in t) - 0.2 * any(o in t for o in opposites) for t in texts]
        )
        return np.stack([1 - liked, liked], 1)

    explainer = Explainer.load(
        rule,
        labels=["negative", "positive"],
        overrides={"language": language, "editor": "masked_lm"},
    )
    found = explainer.explain(text, protect=[kept])
    assert found.flipped and found.verdict == "readable", found
    assert [change["old"] for change in found.changes] == [cue] and found.edit.size == 1
    assert other_language(found.edited) == language and found.changes[0]["new"].isalpha()
