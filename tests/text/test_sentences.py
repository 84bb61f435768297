import pytest

from mice_allennlp.text.words import sentence_spans

LONG = "I have a hunch that this is the reason why they would pick"


@pytest.mark.parametrize(
    ("gap", "sentences"),
    [
        (" ", ["I met Dr. No and J. F. K. there.", "So did I.", "It was fun."]),
        ("", ["It is a true story.", "I love it!", "See cs.utah.Edu or me@home.Net for more."]),
        ("\n", [f"{LONG}\nfirst.", "A short line", "ends here"]),
        ("\n", [f"> {LONG}\n> first.", f"> {LONG}", "My own reply."]),
        ("\r\n", [f"Subject: {LONG}", "Lines: 7", f"{LONG}\r\nfirst."]),
        ("\n\n", [LONG, "A new paragraph."]),
    ],
)
def test_sentences_as_people_type_them(gap, sentences):
    text = gap.join(sentences)
    assert [span.of(text) for span in sentence_spans(text)] == sentences
