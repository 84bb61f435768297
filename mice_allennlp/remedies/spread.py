from collections.abc import Sequence
from random import Random

from more_itertools import map_reduce

from mice_allennlp.probes.cue import Cue
from mice_allennlp.remedies.remedy import Remedy, Training, with_text
from mice_allennlp.remedies.remove import without
from mice_allennlp.tasks.case import Case
from mice_allennlp.text.substitution import starts_sentence
from mice_allennlp.text.words import Span

# A cue is put within this many words of the start, which every model reads.
_REACH = 100


@Remedy.register("spread")
class Spread(Remedy):
    """
    Takes each cue out, and puts it into the same share of every label's rows. A cue that was left
    where it stood would still get the credit for those rows. One that mostly stands inside a
    sentence goes between any two words, or a transformer would learn to ignore it only at the ends.
    Registered as `spread`.

    # Parameters

    share : the least share of the rows that get a cue. A commoner cue stays as common as it was.
    """

    description = "spread the cues evenly over the labels"

    def __init__(self, share: float = 0.5) -> None:
        if not 0 <= share <= 1:
            raise ValueError(f"share is {share}, and not from 0 to 1")
        self.share = share

    def apply(self, training: Training, rng: Random) -> Sequence[Case] | None:
        return self.spread(training.cues, training.rows, rng) if training.cues else None

    def spread(self, cues: Sequence[Cue], rows: Sequence[Case], rng: Random) -> list[Case]:
        found, texts = without(cues, rows), [row.example.text for row in rows]
        by_label = map_reduce(range(len(rows)), lambda position: rows[position].gold).values()
        for cue in cues:
            held = [(text, x[0]) for text in texts if (x := cue.spans(text))]
            share = max(len(held) / len(rows), self.share / len(cues))
            inner = sum(_is_inside(*each) for each in held)
            goes_inside = not cue.is_pattern and inner > len(held) / 2
            for positions in by_label:
                for position in rng.sample(positions, int(share * len(positions) + rng.random())):
                    row = found[position]
                    if goes_inside and len(words := row.example.text.split(" ")) > 1:
                        place = rng.randint(0, min(len(words), _REACH))
                        words.insert(place, rng.choice(cue.instances))
                        found[position] = with_text(row, " ".join(words))
                    elif edit := cue.put_in(row.example.text):
                        found[position] = with_text(row, edit.text)
        return found


def _is_inside(text: str, span: Span) -> bool:
    return not starts_sentence(text, span.start) and any(map(str.isalnum, text[span.end :]))
