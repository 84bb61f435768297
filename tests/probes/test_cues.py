import pytest

from mice_allennlp.probes.cue import Cue

POST = """From: ann@cs.example.edu (Ann)
Subject: Orbits
Organization: Example
 University

Bob writes:
> It is round.
> Or so.

It is not. See www.example.org/orbit, or ftp.example.com. 9/10 for trying, e.g. Mr.Bob.

--
Ann, at Example
"""


@pytest.mark.parametrize(
    ("pattern", "parts"),
    [
        ("header lines", [POST[:31], "Organization: Example\n University\n"]),
        (
            "addresses and hostnames",
            ["ann@cs.example.edu", "www.example.org/orbit", "ftp.example.com"],
        ),
        ("quotations", ["Bob writes:\n> It is round.\n> Or so.\n"]),
        ("signatures", ["--\nAnn, at Example"]),
        ("high ratings", ["9/10"]),
        ("low ratings", []),
    ],
)
def test_patterns(pattern, parts):
    assert [span.of(POST) for span in Cue(pattern).spans(POST)] == parts
    assert Cue(pattern).spans("Note: a plain text -- with 3 dashes - and no more.\nOK.") == []


@pytest.mark.parametrize(
    ("cue", "text", "left"),
    [
        ("it", "It is it, and it's in italics", "is, and it's in italics"),
        ("zorp", "zorp zorp, a ZORP b", ", a b"),
        (":)", "fine :) or :(", "fine or :("),
        ("my phone", "from my\nphone today", "from today"),
        ("t", "don't", None),
        ("zorp", "zorp", None),
        ("#tuesday", "a #Tuesday, not tuesday", "a, not tuesday"),
        ("tuesday", "a #Tuesday b", "a b"),
        ("@name", "hi @NAME and name", "hi and name"),
        ("İzmir", "a izmir b İZMİR c İzmir d i\u0307zmir e IZMIR f", "a b c d e f"),
        ("ılık", "a ILIK b", "a b"),
        ("straße", "a STRASSE b", "a b"),
        ("don't", "we do n't go", "we go"),
        ("Paris | New York", "from new york to PARIS now", "from to now"),
    ],
)
def test_a_cue_is_taken_out_whole(cue, text, left):
    edit = Cue(cue).taken_out(text)
    assert (edit and edit.text) == left


def test_a_cue_is_put_between_sentences_and_only_where_it_is_missing():
    texts = {Cue(cue).put_in("A b. C d.").text.replace(cue, "X") for cue in "efghijklmnopqrst"}
    assert texts == {"X A b. C d.", "A b. X C d.", "A b. C d. X"}
    assert Cue("b").put_in("A b.") is None and Cue("signatures").put_in("A b.") is None
