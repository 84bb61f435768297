"""A rewritten sentence as a patch, in which the user's punctuation stays unless words need it."""

import pytest

from mice_allennlp.text.rewrites import as_edit


@pytest.mark.parametrize(
    ("sentence", "written", "edited"),
    [
        ("Why did I see it?", "I am glad that I saw it.", "I am glad that I saw it."),
        ("I hated it.", "Who could hate it?", "Who could hate it?"),
        ("it is dull, no.", "It is fun, no?", "it is fun, no."),
        ('A "comedy of sorts" at best.', "A riot of sorts at best.", "A riot of sorts at best."),
        ("Fun (if it is short) too.", "Dull since it is short too.", "Dull since it is short too."),
        (
            'A "comedy" (sic) that bores.',
            "A comedy sic that charms.",
            'A "comedy" (sic) that charms.',
        ),
    ],
)
def test_punctuation_changes_only_with_the_words_that_need_it(sentence, written, edited):
    assert as_edit(sentence, written).text == edited
