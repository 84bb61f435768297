"""An audit's answer, from the contents of `audit.json`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from mice_allennlp.reports.views import View
from mice_allennlp.reports.words.finding import Finding, counted, percent, quote, share
from mice_allennlp.reports.words.probes import probe_line

Entry = Mapping[str, Any]
_SWAPS = ("gender", "nationality", "names", "ratings")
_MOST_CUES, _MOST_CONFUSIONS, _MOST_NAMED = 5, 2, 5


def with_label_names(audit: Entry, name: Callable[[str], str]) -> Entry:
    """A multiple-choice label is only an index, which means nothing in a sentence."""
    cues = [{**cue, "label": name(cue["label"])} for cue in audit["cues"]]
    confusions = [
        {**each, "gold": name(each["gold"]), "predicted": name(each["predicted"])}
        for each in audit["confusions"]
    ]
    return {**audit, "cues": cues, "confusions": confusions}


def headline(audit: Entry) -> str:
    tested = audit["tested"]
    if tested.get("replayed"):
        return (
            f"The audit's {counted(len(audit['cues']), 'cue')}, tested again on the second model."
        )
    wrong = f" The model is wrong on {share(tested['errors'], tested['labelled'], 'labelled row')}."
    return f"An audit of {counted(tested['rows'], 'row')}.{wrong if tested['labelled'] else ''}"


def findings(audit: Entry) -> Iterator[Finding]:
    tested = audit["tested"]
    yield from (_alone(each) for each in audit["alone"] if each["is_finding"])
    cues = [_cue(cue, tested["judged"]) for cue in audit["cues"]]
    yield from cues[:_MOST_CUES]
    if rest := [cue_name(cue) for cue in audit["cues"][_MOST_CUES:]]:
        listed = ", ".join(rest[:_MOST_NAMED]) + (", …" if rest[_MOST_NAMED:] else ".")
        yield Finding(
            f"The audit lists {counted(len(rest), 'more cue')}: {listed}", folded=cues[_MOST_CUES:]
        )
    if not (tested["cues"] or tested.get("replayed")):
        yield Finding("No cue was tested.")
    elif not cues and not tested.get("replayed"):
        yield Finding(
            f"No cue was found: of {tested['cues']:,} tested in "
            f"{counted(tested['testing_rows'], 'row')}, none clearly moves a label."
        )
    elif not (tested["judged"] or tested.get("replayed")):
        yield Finding(
            "No judge could tell reasons from shortcuts. If the labels' names do not say what "
            "they mean, describe them with --describe."
        )
    names = {cue["text"]: cue_name(cue) for cue in audit["cues"]}
    confusions = [_confusion(each, names) for each in audit["confusions"]]
    yield from confusions[:_MOST_CONFUSIONS]
    if smaller := confusions[_MOST_CONFUSIONS:]:
        errors = sum(each["rows"] for each in audit["confusions"][_MOST_CONFUSIONS:])
        pairs = counted(len(smaller), "other pair")
        yield Finding(
            f"It also makes {counted(errors, 'error')} between {pairs} of labels.", folded=smaller
        )
    if audit["doubtful"]:
        yield _doubtful(audit["doubtful"])
    yield from (_alone(each) for each in audit["alone"] if not each["is_finding"])
    yield from map(_probe, audit["probes"])
    if tested["failed"]:
        rows = counted(tested["failed"], "row")
        causes = [Finding(line) for line in tested["causes"]]
        yield Finding(f"The audit lacks {rows} on which the model failed.", details=causes)
    if tested["skipped"]:
        yield Finding(f"It skipped {counted(tested['skipped'], 'row')}, as empty or too long.")


def method(audit: Entry) -> str:
    tested = audit["tested"]
    return (
        f"{counted(tested['suggesting_rows'], 'row')} suggested "
        f"{counted(tested['candidates'], 'cue')}, and {tested['cues']:,} of those were tested on "
        f"{counted(tested['testing_rows'], 'other row')}: taken out where they stand, and put in "
        "where they do not. A “likely” range is a 95% interval, and a cue's allows for the number "
        "of cues tested. Whether a cue is a reason or a shortcut is a model's opinion, so read its "
        "examples."
    )


def view(*entries: Entry) -> View | None:
    """The clearest examples, and then the rest."""
    lines = [str(line) for entry in entries for line in entry["examples"]]
    ranges = (entry["records"] for entry in entries if entry.get("records"))
    lines += [f"{start}-{end - 1}" for start, end in ranges if end > start]
    return {"lines": ",".join(lines)} if lines else None


def cue_name(cue: Entry) -> str:
    return cue["text"] if cue["form"] == "pattern" else quote(cue["text"])


def _cue(cue: Entry, is_judged: bool) -> Finding:
    many, label = cue["form"] == "pattern", cue["label"]
    name = cue["text"].capitalize() if many else cue_name(cue)
    if cue["where"]:
        name += f", mostly in {cue['where']},"
    pushes, has, it, its = (
        ("push", "have", "them", "Their") if many else ("pushes", "has", "it", "Its")
    )
    effect = "{:.2f} (likely {:.2f} to {:.2f})".format(cue["effect"], *cue["interval"])
    effect = effect.replace("-0.00", "0.00")
    if outcome := cue.get("outcome"):
        changes = "change" if many else "changes"
        now = {
            "gone": f"no longer {pushes} toward {label}",
            "undirected": f"no longer {pushes} toward {label}, but still {changes} some labels",
            "weaker": f"{pushes} less toward {label}",
            "remains": f"still {pushes} toward {label}",
        }[outcome]
        text = (
            f"{name} {now}. {its} effect on that label's "
            f"probability was {cue['first']['effect']:.2f}, and is now {effect}."
        )
        is_alarming = cue["kind"] == "shortcut" and outcome != "gone"
        return Finding(text, view(cue), command=cue["command"], is_alarming=is_alarming)
    meaning = {
        "shortcut": f" and {has} nothing to do with it.",
        "reason": ", with good reason.",
        None: ". The judge cannot tell if that is right." if is_judged else ".",
    }[cue["kind"]]
    text = f"{name} {pushes} toward {label}{meaning}"
    if not cue["holds"]:
        text = f"{name} may push toward {label}, but the rows are too few to be sure."
    if cue["fixed"]:
        text += f" Taking {it} out fixes {share(cue['fixed'], cue['errors'], 'error')}."
    figures = (
        f"{'They are' if many else 'It is'} in {counted(cue['rows'], 'row')}, and "
        f"{'add' if many else 'adds'} {effect} to that label's probability."
    )
    if without := cue["without"]:
        before, after = without["right_before"], without["right_after"]
        right = f", and {after:,} are right instead of {before:,}" if before != after else ""
        changed = share(without["changed"], without["rows"], "row")
        figures += f" Without {it}, the label changes in {changed}{right}."
    is_alarming = cue["kind"] == "shortcut" and cue["holds"]
    return Finding(
        text, view(cue), command=cue["command"], is_alarming=is_alarming, figures=figures
    )


def _confusion(confusion: Entry, names: Mapping[str, str]) -> Finding:
    text = (
        f"The model says {confusion['predicted']} for {counted(confusion['rows'], 'row')} whose "
        f"gold label is {confusion['gold']}. "
    )
    if cues := [names.get(cue, quote(cue)) for cue in confusion["cues"]]:
        errors = share(confusion["fixed"], confusion["tried"], "such error")
        blamed = " or ".join(cues) if len(cues) < 3 else f"{cues[0]}, {cues[1]} or a lesser cue"
        text += f"Taking out {blamed} fixes {errors}."
    else:
        text += "No cue that was tested is to blame."
    return Finding(text, view(confusion), command=confusion["command"])


def _doubtful(rows: Sequence[Entry]) -> Finding:
    agreed = sum(bool(row["judge_agrees"]) for row in rows)
    judge = f", and the judge sides with it on {agreed:,}" if agreed else ""
    return Finding(
        f"The gold label looks wrong in {counted(len(rows), 'row')}: the model is sure of "
        f"another{judge}.",
        view(*rows),
    )


def _alone(alone: Entry) -> Finding:
    inputs, by_gold = alone["inputs"], alone["against"] == "gold"
    does = "is right on" if by_gold else "keeps its answer on"
    low, high = alone["interval"]
    bias = f"{inputs[0]}-only bias" if len(inputs) == 1 else "partial-input bias"
    bias = bias.capitalize() if alone["is_finding"] else f"No clear {bias}"
    text = (
        f"{bias}: from the "
        f"{' and '.join(inputs)} alone, the model {does} {percent(alone['accuracy'])} of "
        f"{counted(alone['rows'], 'row')} (likely {low:.0%} to {high:.0%}). Always giving the "
        f"commonest label gets {percent(alone['chance'])}"
        + (f", and the model with all its inputs {percent(alone['full'])}." if by_gold else ".")
    )
    if first := alone.get("first"):
        text += f" The first model got {percent(first['accuracy'])}."
    found = alone["is_finding"]
    return Finding(
        text, view(alone), command=alone["command"], is_alarming=found, is_brief=not found
    )


def _probe(probe: Entry) -> Finding:
    changes, flips = probe["changes"], probe["flips"]
    failures = flips if probe["expects"] == "stay" else changes - flips
    noun = "swap" if probe["name"] in _SWAPS else "edit"
    text = probe_line(probe["name"], probe["expects"], failures, changes, probe["rows"], noun)
    if first := probe.get("first"):
        text += f" On the first model, {first['flips']:,} changed the label."
    found = probe["is_finding"]
    return Finding(
        text, view(probe), command=probe["command"], is_alarming=found, is_brief=not failures
    )
