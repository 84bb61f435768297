"""What `--fail-above` tests of an audit. A `MiceError` says that the evidence is lacking."""

import shlex

from mice_allennlp.findings.audit import AuditFindings, Scope
from mice_allennlp.findings.cues import CueFinding
from mice_allennlp.findings.worst import Worst
from mice_allennlp.messages.advice import flag
from mice_allennlp.messages.errors import MiceError

_FEWEST_TESTING_ROWS, _FEWEST_TRIALS = 30, 10


def worst(found: AuditFindings) -> Worst:
    """Every cue counts that is not known to be a reason, and so does one that only may push."""
    if gap := lacking(found.tested):
        raise MiceError(gap)
    if found.tested.failed_edits is None:
        raise MiceError("an earlier release made this audit, and missed more. Pass --force.")
    measured = [rate for each in found.measures if (rate := each.worst())]
    if not (found.cues or measured):
        raise MiceError(
            "there was nothing to measure: no cue was found that moves the model, not even a "
            "reason. Check that the model reads these texts, and that --cues is above 0."
        )
    if found.cues and max(cue.trials for cue in found.cues) < _FEWEST_TRIALS:
        raise MiceError(f"no cue was tested on {_FEWEST_TRIALS} rows. Raise --rows-per-cue.")
    rates = [_of_a_cue(cue, found.tested) for cue in found.cues if cue.kind != "reason"]
    return max([Worst(0.0, "the worst shortcut's effect"), *rates, *measured])


def lacking(tested: Scope) -> str | None:
    """Why no check can pass on this audit, if none can."""
    if tested.causes:
        return f"not every row has a result. {tested.causes[0]} Remove the cause and audit again."
    if tested.failed_edits:
        return (
            f"the model failed on {tested.failed_edits:,} edited texts, which may hide a shortcut: "
            f"{str(tested.edit_failure).removesuffix('.')}. Mend it, and audit again."
        )
    if tested.too_long or tested.skipped > tested.rows / 2:
        return (
            f"{tested.skipped:,} of {tested.rows:,} rows were skipped as empty or too long. "
            "Check the text's column (--field), cut or drop those rows, and audit again."
        )
    if tested.testing_rows < _FEWEST_TESTING_ROWS:
        return (
            f"only {tested.testing_rows} different rows were there to test on, and a check needs "
            f"{_FEWEST_TESTING_ROWS}. Audit a hundred rows or more."
        )
    return None


def _of_a_cue(cue: CueFinding, tested: Scope) -> Worst:
    name = f'the {"shortcut" if cue.kind else "unjudged cue"} "{cue.text}"'
    what = f"the {'flip rate' if cue.flip_rate > cue.effect else 'effect'} of {name}"
    sparing = shlex.join([*flag("--reason", cue.text), "--force"])
    advice = f"If it is a reason for {cue.label}, pass {sparing}."
    if not cue.kind and tested.unjudged_because:
        advice += f" {tested.unjudged_because}"
    return Worst(cue.strength, what, advice)
