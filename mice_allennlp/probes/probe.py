from collections.abc import Iterable
from random import Random
from typing import NamedTuple

from allennlp.common import Registrable

from mice_allennlp.text.edits import Edit


class Variant(NamedTuple):
    """A changed text, and the groups that it is counted under: swapped in, and swapped out."""

    edit: Edit
    group: str
    from_group: str | None = None


class Probe(Registrable):
    """
    Lists every change of one kind in a text, with no model. A subclass needs only `variants`, and
    `expects` if the label should `move` rather than `stay`. If it is `english_only`, it gets no
    row in another language.

    An audit runs each registered class that itself says `in_audits` of which rows: `any`; those of
    `one text`, since in a pair another person or number may well change the label; or `opinions`,
    whose labels follow ratings.
    """

    expects = "stay"
    english_only = False
    in_audits: str | None = None

    def variants(self, text: str, rng: Random) -> Iterable[Variant]:
        raise NotImplementedError
