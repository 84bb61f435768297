"""An audit's cues in sentences."""

from collections import Counter
from collections.abc import Iterator, Sequence

from mice_allennlp.findings.audit import AuditFindings, Scope
from mice_allennlp.findings.cues import LEAST_EFFECT, CueFinding
from mice_allennlp.findings.wording import counted, percent, quote, share
from mice_allennlp.reports.words.finding import Finding, view_of

_MOST_CUES, _MOST_NAMED, _MOST_LABELS = 5, 6, 3
# Two smaller effects may look the same in two places.
_SMALL = 0.05
_OUTCOMES = {
    "gone": ("is gone", "are gone"),
    "undirected": ("still changes some labels", "still change some labels"),
    "weaker": ("is weaker", "are weaker"),
    "remains": ("remains", "remain"),
}
_WHY = {
    "user": "as you said",
    "gold labels": "since nearly all rows with {it} have another gold label",
    "identity": "since naming a group of people says nothing about it",
    "metadata": "since such parts tell where a text is from, and not what it says",
    "judge": "in the judge's opinion",
}


def worst(audit: AuditFindings) -> str:
    """The audit's first sentence."""
    told = [cue for cue in audit.cues if cue.holds and not cue.is_minor]
    unjudged = [cue for cue in told if cue.kind is None]
    if cue := next((cue for cue in told if cue.kind == "shortcut"), None):
        pushes = "push" if _is_plural(cue) else "pushes"
        but = f", but the unjudged {short_name(told[0])} may be worse" * (told[0].kind is None)
        return f"The worst shortcut is {cue_name(cue)}, which {pushes} toward {cue.label}{but}."
    if (alone := max(audit.alone, key=lambda each: each.rate, default=None)) and alone.is_finding:
        return f"The worst shortcut is that the model answers from {alone.part}."
    if unjudged:
        are = "1 cue is" if len(unjudged) == 1 else f"{len(unjudged)} cues are"
        return f"No shortcut was confirmed, but {are} unjudged, above all {cue_name(unjudged[0])}."
    return "No shortcut was confirmed."


def outcomes(audit: AuditFindings) -> str:
    """A replay's total, which always says how many are gone."""
    told = [] if audit.cues else ["The audit has no cue to test again."]
    for noun, is_reason in (("possible shortcut", False), ("reason", True)):
        counts = Counter(str(x.outcome) for x in audit.cues if (x.kind == "reason") == is_reason)
        if total := counts.total():
            shown = (x for x in _OUTCOMES if counts[x] or x == "gone")
            *most, last = (f"{counts[x] or 'none'} {_OUTCOMES[x][counts[x] > 1]}" for x in shown)
            parts = f"{', '.join(most)} and {last}" if most else last
            told.append(f"Of the audit's {counted(total, noun)}, {parts}.")
    return " ".join(told)


def findings(audit: AuditFindings) -> Iterator[Finding]:
    tested, minor = audit.tested, [cue for cue in audit.cues if cue.is_minor]
    suspects = [cue for cue in audit.cues if not cue.is_minor and cue.kind != "reason"]
    reasons = [cue for cue in audit.cues if not cue.is_minor and cue.kind == "reason"]
    yield from (_cue(cue, tested) for cue in suspects[:_MOST_CUES])
    rest = suspects[_MOST_CUES:]
    for cues, text in (
        (rest, f"The audit lists {counted(len(rest), 'more cue')} to look at"),
        (minor, "Ordinary function words have small effects"),
        (reasons, "The model rests with good reason on"),
    ):
        if cues:
            folded = [_cue(cue, tested) for cue in cues]
            yield Finding(f"{text}: {_listed(cues)}", folded=folded)
    if tested.replayed:
        return
    if not tested.cues:
        yield Finding("No cue was tested.")
    elif not audit.cues:
        yield Finding(
            f"No cue was found: of {tested.cues:,} tested in "
            f"{counted(tested.testing_rows, 'row')}, none clearly moves a label."
        )
    if unjudged := sum(cue.kind is None for cue in audit.cues):
        yield Finding(
            f"There is no kind for {share(unjudged, len(audit.cues), 'cue')}. "
            f"{tested.unjudged_because or 'Read their examples.'} "
            "You can settle one yourself with --shortcut or --reason."
        )


def cue_name(cue: CueFinding) -> str:
    if cue.form == "family":
        named, more = [quote(each, 30) for each in cue.members[:3]], len(cue.members[3:])
        last = f"{more} more like them" if more else named.pop()
        return f"{', '.join(named)} and {last}"
    return cue.text if cue.form == "pattern" else quote(cue.text)


def short_name(cue: CueFinding) -> str:
    return f"{quote(cue.members[0], 30)} and the like" if cue.members else cue_name(cue)


def _listed(cues: Sequence[CueFinding]) -> str:
    return ", ".join(map(short_name, cues[:_MOST_NAMED])) + (", …" if cues[_MOST_NAMED:] else ".")


def _is_plural(cue: CueFinding) -> bool:
    return cue.form in ("pattern", "family")


def _cue(cue: CueFinding, tested: Scope) -> Finding:
    name = cue.text.capitalize() if cue.form == "pattern" else cue_name(cue)
    name += f", mostly in {cue.where}," if cue.where else ""
    text = _again(cue, name) if cue.first else _claim(cue, name)
    figures = [] if cue.first else [_figures(cue, tested), *_sources(cue, tested)]
    if len(cue.members) > 3:
        figures.insert(0, f"All {len(cue.members)}: {', '.join(map(quote, cue.members))}.")
    return Finding(
        text,
        view_of(cue),
        command=cue.command,
        is_alarming=cue.kind == "shortcut" and cue.holds and cue.outcome != "gone",
        figures=figures,
    )


def _claim(cue: CueFinding, name: str) -> str:
    pushes, it, its = ("push", "them", "They are") if _is_plural(cue) else ("pushes", "it", "It is")
    if not cue.holds:
        if cue.strength < LEAST_EFFECT:
            return f"{name} showed no effect on the model."
        return f"{name} may push toward {cue.label}, but the rows are too few to be sure."
    why = f", {_WHY[cue.basis].format(it=it)}" if cue.basis in _WHY else ""
    kind = {
        "shortcut": f". {its} a shortcut{why}.",
        "reason": ", with good reason.",
        None: f". {its} unjudged.",
    }[cue.kind]
    have = "has" if cue.errors == 1 else "have"
    fixes = f" Taking {it} out fixes {share(cue.fixed, cue.errors, 'error')} that {have} {it}."
    return f"{name} {pushes} toward {cue.label}{kind}{fixes * bool(cue.fixed)}"


def _figures(cue: CueFinding, tested: Scope) -> str:
    are, adds, it = ("They are", "add", "them") if _is_plural(cue) else ("It is", "adds", "it")
    decided = share(round(cue.flip_rate * cue.trials), cue.trials, "trial")
    text = (
        f"{are} in {share(cue.rows, tested.rows, 'row')}, and {adds} {_effect(cue)} to that "
        "label's probability."
    )
    text += f" That decided the label in {decided}." * bool(cue.flip_rate)
    if without := cue.without:
        before, after = without.right_before, without.right_after
        right = (
            f", and the right answers go from {before:,} to {after:,}" if before != after else ""
        )
        changed = share(without.changed, without.rows, "test row")
        text += f" Without {it}, the label changes in {changed}{right}."
    return text


def _sources(cue: CueFinding, tested: Scope) -> Iterator[str]:
    are = "they are" if _is_plural(cue) else "it is"
    if cue.train_rows is not None and (sizes := tested.train_rows):
        counts = cue.train_rows
        others = [label for label in sizes if label != cue.label]
        shown = [cue.label, *others[: _MOST_LABELS if len(others) <= _MOST_LABELS else 0]]
        parts = [share(counts.get(x, 0), sizes.get(x, 0), f"{x} row") for x in shown]
        if rest := [label for label in others if label not in shown]:
            held, size = (sum(each.get(x, 0) for x in rest) for each in (counts, sizes))
            parts.append(share(held, size, "other row"))
        yield f"In the training data, {are} in {', '.join(parts[:-1])} and {parts[-1]}."
    if cue.is_shared:
        own = share(cue.gold_rows[cue.label], sum(cue.gold_rows.values()), "labelled row")
        what = "share the shortcut, so" if cue.kind else "share this cue. If it is a shortcut,"
        yield (
            f"The audited rows {what} their accuracy flatters the model: of those where {are} "
            f"found, {cue.label} is the gold label of {own}."
        )


def _again(cue: CueFinding, name: str) -> str:
    assert cue.first and cue.outcome
    pushes, changes, its = (
        ("push", "change", "Their") if _is_plural(cue) else ("pushes", "changes", "Its")
    )
    now = {
        "gone": f"no longer {pushes} toward {cue.label}",
        "undirected": f"no longer {pushes} toward {cue.label}, but still {changes} some labels",
        "weaker": f"{pushes} less toward {cue.label}",
        "remains": f"still {pushes} toward {cue.label}",
    }[cue.outcome]
    first = cue.first
    if cue.outcome == "gone" and max(first.effect, first.flip_rate) < LEAST_EFFECT:
        return f"{name} {pushes} neither model toward {cue.label}."
    text = f"{name} {now}."
    # An effect that is too small to tell on either model says nothing of the outcome.
    if (largest := max(first.effect, cue.effect)) >= LEAST_EFFECT or not first.flip_rate:
        places = 2 if largest >= _SMALL else 3
        text += (
            f" {its} effect on that label's probability was {first.effect:.{places}f}, and is now "
            f"{_effect(cue, places)}."
        )
    if first.flip_rate:
        text += (
            f" The flip rate was {percent(first.flip_rate)}, and is now {percent(cue.flip_rate)}."
        )
    return text


def _effect(cue: CueFinding, places: int = 2) -> str:
    # Adding 0 turns -0.00 into 0.00.
    figures = (f"{round(x, places) + 0:.{places}f}" for x in (cue.effect, *cue.interval))
    return "{} (likely {} to {})".format(*figures)
