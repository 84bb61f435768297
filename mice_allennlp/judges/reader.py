"""The label that a reader would give a whole edited text."""

from collections.abc import Mapping

from mice_allennlp.judges.panel import Panel
from mice_allennlp.labels.multi_label import off
from mice_allennlp.text.sentences import short_sentences

# The log-odds by which the label must lead each other one.
_SURE = 1.5


def reader_label(
    panel: Panel, text: str, words: Mapping[str, str], original: str, contrast: str
) -> str | None:
    """
    By the judges of meaning, which are neither the predictor nor the editor. It is `None` unless
    they are sure of one of the two labels, and no sentence speaks for the other.
    """
    if not panel.asks("meaning"):
        return None
    (leaning,) = panel.leanings([text])
    if abs(leaning) < _SURE:
        return None
    label, other = (contrast, original) if leaning > 0 else (original, contrast)

    def against(rival: str) -> Panel:
        return Panel(panel.judges, panel.aim._replace(toward=words[label], away_from=words[rival]))

    sentences = [span.of(text) for span in short_sentences(text)]
    if len(panel.aim.example.inputs) == 1 and any(against(other).opposes(sentences)):
        return None
    # A multi-label model's other labels are no rivals.
    is_switch = off(original) == contrast or off(contrast) == original
    rivals = [] if is_switch else [each for each in words if words[each] != words[label]]
    return label if all(against(each).leanings([text])[0] > 0 for each in rivals) else None
