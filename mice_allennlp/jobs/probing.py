"""Probing: every change of a kind, scored in full batches. For the command and for Python."""

from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from random import Random
from typing import Any

from more_itertools import chunked
from typing_extensions import Unpack

from mice_allennlp.components import build
from mice_allennlp.config.keywords import ProbeKeywords, keyword_layers
from mice_allennlp.config.loading import settings_and_classifier
from mice_allennlp.config.settings import Settings
from mice_allennlp.explanation import Explanation
from mice_allennlp.jobs import stage2
from mice_allennlp.jobs.replaying import facts_of
from mice_allennlp.jobs.selection import file_selection, python_selection
from mice_allennlp.jobs.workload import Workload
from mice_allennlp.messages.errors import MiceError, at, quoted
from mice_allennlp.probes import CueProbe, Probe, SwapProbe, Variant
from mice_allennlp.probes.languages import in_language, probe_refusal, rows_language
from mice_allennlp.reports.explanations import Explanations
from mice_allennlp.reports.probes import NO_MATCH
from mice_allennlp.store.run_folder import RunFolder
from mice_allennlp.tasks.case import Case
from mice_allennlp.text.languages import other_language
from mice_allennlp.trials import recording
from mice_allennlp.trials.answers import Answers
from mice_allennlp.trials.scoring import Scoring
from mice_allennlp.trials.trial import Trial

# Of one probe to one row. Each change's record repeats the row, so their product is limited too.
MOST_VARIANTS, MOST_CHARACTERS = 10_000, 10_000_000
_ROWS_AT_ONCE = 32
_SETTINGS_USED = ("classifier", "task", "probes", "protect", "only", "seed", "data", "language")


def probe(
    predictor: Any,
    rows: Any,
    *probes: str | Probe,
    swap: Mapping[str, Sequence[str]] | str | PathLike | None = None,
    cue: str | Sequence[str] = (),
    labels: Sequence[str] | None = None,
    config: str | PathLike | None = None,
    overrides: dict[str, Any] | None = None,
    **keywords: Unpack[ProbeKeywords],
) -> Explanations:
    """
    Makes every change of one kind to the rows. As `mice-probe`, whose flags are its keywords.

        found = probe(pipeline, table, "gender", "names", field="review", sample=500)
        assert found.failure_rate < 0.05

    # Parameters

    predictor, labels, config, overrides : as for `Explainer.load`. An `Explainer` will do too.
    rows : a list, a DataFrame or a `datasets.Dataset`.
    probes : registered names, or `Probe`s.
    swap : groups of words, or their file.
    cue : words, phrases or an audit's patterns, each to be taken out and put in.
    """
    layers = keyword_layers(keywords, ProbeKeywords)
    settings, classifier = settings_and_classifier(predictor, labels, config, overrides, *layers)
    names = tuple(each for each in probes if not isinstance(each, Probe))
    own = [each for each in probes if isinstance(each, Probe)]
    own += [CueProbe(text) for text in ([cue] if isinstance(cue, str) else cue)]
    if swap is not None:
        own.append(SwapProbe(groups=swap) if isinstance(swap, Mapping) else SwapProbe(str(swap)))  # type: ignore[arg-type]
    named = _named(replace(settings, probes=(*(settings.probes or ()), *names)), own)
    work = Workload.checked(settings, python_selection(rows, settings), classifier)
    found = chain.from_iterable(_Prober(work, named).probe_all(work.cases))
    facts = facts_of(work.task, predictor)
    return Explanations.of_a_job(found, facts, [predictor, swap, config], rows=rows)


def _named(settings: Settings, own: Sequence[Probe] = ()) -> dict[str, Probe]:
    """By the name that their records hold: a swap's file, or else the type."""
    found = []
    for config in settings.probe_configs:
        file = config["path"] if config["type"] == "swap" else None
        found.append((Path(file).stem if file else config["type"], build(Probe, config, "probes")))
    found += [(type(each).__name__.removesuffix("Probe").lower(), each) for each in own]
    if not found:
        known = quoted(name for name in Probe.list_available() if name != "swap")
        raise MiceError(f"no probe is named. Give a swap, or one of {known}.")
    names = [name for name, _ in found]
    return {
        name if names.count(name) == 1 else f"{name}_{i + 1}": each
        for i, (name, each) in enumerate(found)
    }


class ProbingRun:
    """Making one reads all the data and the word lists, and loads no model."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.probes = settings, _named(settings)
        self.rows = file_selection(settings)
        lists = (config["path"] for config in settings.probe_configs if config.get("path"))
        self.inputs = [self.rows.name, *lists]

    def run(self, folder: RunFolder, force: bool) -> None:
        work = Workload.checked(self.settings, self.rows)
        prober, title = _Prober(work, self.probes), "Probes of {predictor} on {data}"
        work.resume(folder, force, _SETTINGS_USED, title, rows=len(self.rows), train_overlap=None)
        stage2.run(folder, work.cases, prober.probe_all, shown=False)


class _Prober:
    """Making one checks that the rows' language suits the probes."""

    def __init__(self, work: Workload, probes: dict[str, Probe]) -> None:
        self.settings, self.classifier, self.probes = work.settings, work.classifier, probes
        self.request = work.settings.request
        with at(work.rows.name):
            self.language = rows_language(probes, work.texts(), work.settings.language)

    def probe_all(self, cases: Iterable[Case]) -> Generator[list[Explanation], None, None]:
        """Each row's records."""
        with closing(Answers()) as answers:
            scoring = Scoring(self.classifier, answers, self.settings.row_timeout, loses="row")
            for chunk in chunked(cases, _ROWS_AT_ONCE):
                for case, own in zip(chunk, self._records(chunk, scoring), strict=True):
                    if cause := scoring.failed.get(case.index):
                        own = [replace(recording.record_of(case), status="error", message=cause)]
                    yield [replace(record, row_records=len(own)) for record in own]

    def _records(self, cases: list[Case], scoring: Scoring) -> list[list[Explanation]]:
        records, changes = {}, {}
        for case in cases:
            proposed = scoring.attempt(partial(self._proposed, case), case.index)
            records[case.index], changes[case.index] = proposed or ([], [])
        results = scoring.results(
            Trial(row, variant, name, self.probes[name].expects)
            for row in scoring.rows([case for case in cases if changes[case.index]])
            for name, variant in changes[row.index]
        )
        scoring.confirm([(each.record, each.row.example) for each in results])
        for each in results:
            records[each.row.index].append(each.record)
        return list(records.values())

    def _proposed(self, case: Case) -> tuple[list[Explanation], list[tuple[str, Variant]]]:
        """A record for each probe that passes over the row, and the changes of the others."""
        language = self.language or other_language(case.example.text)
        passed_over, changes = [], []
        for name, each in self.probes.items():
            reason = recording.refusal(case.example) or probe_refusal(each, language)
            if not reason and (variants := self._variants(each, case)):
                changes += [(name, in_language(variant, language)) for variant in variants]
            else:
                record = replace(recording.record_of(case), probe=name, expects=each.expects)
                passed_over.append(replace(record, message=reason or NO_MATCH))
        return passed_over, changes

    def _variants(self, chosen: Probe, case: Case) -> list[Variant]:
        text, barred = case.example.text, self.request.protected(case)
        rng = Random(ascii([self.settings.seed, text]))
        size = sum(len(str(value)) for value in case.row.values())
        most = min(MOST_VARIANTS, MOST_CHARACTERS // max(size, 1))
        found = list(islice(chosen.variants(text, rng), most + 1))
        if len(found) > most:
            raise MiceError(
                f"the probe makes over {most:,} changes here, the limit for a row of {size:,} "
                "characters. Give it fewer words, or shorten the row."
            )
        return [
            variant
            for variant in found
            if variant.edit.text != text
            and not any(c.span.overlaps(span) for c in variant.edit.changes for span in barred)
        ]
