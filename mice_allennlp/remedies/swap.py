from collections.abc import Sequence
from random import Random

from mice_allennlp.remedies.remedy import Remedy, Training, with_text
from mice_allennlp.tasks.case import Case
from mice_allennlp.text.substitution import substituted, without_articles


@Remedy.register("swap")
class Swap(Remedy):
    """
    Puts a random member of a family wherever one stands, so that they all count alike, as terms for
    groups of people should. Registered as `swap`.
    """

    description = "swap the members of each family for each other"

    def apply(self, training: Training, rng: Random) -> Sequence[Case] | None:
        found = list(training.rows)
        for cue in (cue for cue in training.cues if cue.form == "family"):
            for position, row in enumerate(found):
                text = row.example.text
                if swaps := [(span, rng.choice(cue.members)) for span in cue.spans(text)]:
                    found[position] = with_text(
                        row, without_articles(substituted(text, swaps)).text
                    )
        return None if found == training.rows else found
