"""What a search's edits show."""

from collections.abc import Iterator

from mice_allennlp.findings.wording import counted, share
from mice_allennlp.reports.summary import Summary
from mice_allennlp.reports.words.finding import Finding

_VERDICTS = {
    "meaningful": "Such an edit reads well and speaks for the new label, so it shows what the "
    "model rests on.",
    "brittle": "Such an edit needs a change that should not have mattered, so it shows a shortcut "
    "or a blind spot.",
    "readable": "Such an edit reads well, but the judges could not tell what it means.",
    "garbled": "The judge doubts that such an edit reads well. If it does not, it tells little.",
}
_READER = {"agrees": "the new label", "disagrees": "another label than the model does"}


def findings(summary: Summary) -> Iterator[Finding]:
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
        yield Finding(
            "One edit is an anecdote. An audit looks for cues in all rows, and tests each one.",
            command=summary.facts.get("audit_command") or "mice-audit PREDICTOR DATA",
            command_is="To audit",
        )
