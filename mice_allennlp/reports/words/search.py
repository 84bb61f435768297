"""What a search's edits show."""

from collections.abc import Iterator

from mice_allennlp.reports.hints import Hint
from mice_allennlp.reports.summary import Summary
from mice_allennlp.reports.words.finding import Finding, counted, quote, share

_VERDICTS = {
    "meaningful": "Such an edit reads well and speaks for the new label, so it shows what the "
    "model rests on.",
    "brittle": "Such an edit needs a change that should not have mattered, so it shows a shortcut "
    "or a blind spot.",
    "readable": "Such an edit reads well, but the judges could not tell what it means.",
    "garbled": "Such an edit does not read well, and tells little.",
}
_READER = {"agrees": "the new label", "disagrees": "another label than the model does"}
_KINDS = {"shortcut": ", perhaps as a shortcut", "reason": ", with good reason", None: ""}
_MOST_HINTS = 5


def findings(summary: Summary, hints: list[Hint]) -> Iterator[Finding]:
    flips, unflipped = summary.counts["flipped"], summary.counts["not_flipped"]
    marks = summary.marks
    flipped = share(flips, flips + unflipped, "edit")
    if marks["cause"]:
        rows = share(marks["cause"], flips + unflipped, "case")
        yield Finding(f"Taking words out was enough to change the label in {rows}.", {"cause": "1"})
    elif flips and not summary.verdicts.total():
        text = f"The label changed with {flipped}. No judge has told reasons from bugs among them."
        yield Finding(text, {"status": "flipped"})
    for verdict, meaning in _VERDICTS.items():
        if count := summary.verdicts[verdict]:
            text = f"{counted(count, 'flip')} {'is' if count == 1 else 'are'} {verdict}. {meaning}"
            yield Finding(
                text, {"status": "flipped", "verdict": verdict}, is_alarming=verdict == "brittle"
            )
    if unflipped:
        cases = share(unflipped, flips + unflipped, "case")
        text = f"The search could not reach the contrast label in {cases}."
        yield Finding(text, {"status": "not_flipped"})
    if marks["fixes"]:
        errors = share(marks["fixes"], marks["wrong"], "error")
        yield Finding(f"An edit led the model to the gold label in {errors}.", {"fixes": "1"})
    for opinion, label in _READER.items():
        if marks[opinion]:
            texts = share(marks[opinion], flips, "flipped text")
            yield Finding(f"An independent reader gives {texts} {label}.", {"reader": opinion})
    if overlap := summary.facts.get("train_overlap"):
        yield Finding(f"Stage 1 learned from {overlap:,} of these rows. --train-data avoids that.")
    if flips:
        yield _suggestions(summary, hints[:_MOST_HINTS])


def _suggestions(summary: Summary, hints: list[Hint]) -> Finding:
    rows = counted(summary.tried_rows, "row")
    text = (
        f"The edits of {rows} suggest these cues. They are few and untested: an audit looks for "
        "cues in all rows, and tests each one."
        if hints
        else f"The edits of {rows} suggest no single word. An audit looks for cues in all rows."
    )
    command = summary.facts.get("audit_command") or "mice-audit PREDICTOR DATA"
    return Finding(text, details=list(map(_hint, hints)), command=command, command_is="To audit")


def _hint(hint: Hint) -> Finding:
    toward = hint.label or "the model's answer"
    fixed = f", and fixed {counted(len(hint.fixed), 'error')}" if hint.fixed else ""
    return Finding(
        f"{quote(hint.word)} seems to push toward {toward}{_KINDS[hint.kind]}. Edits that took it "
        f"out changed the label in {counted(len(hint.rows), 'row')}{fixed}.",
        {"removed": hint.word, "predicted": hint.label},
        is_alarming=hint.kind == "shortcut",
    )
