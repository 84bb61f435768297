"""Probing: every change of a kind, scored in full batches. For the command and for Python."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from random import Random
from typing import Any

from more_itertools import chunked
from typing_extensions import Unpack

from mice_allennlp.classifiers import Classifier
from mice_allennlp.classifiers.many_rows import predictions
from mice_allennlp.classifiers.repeating import Answer, answers_in, require_repeatable
from mice_allennlp.components import build
from mice_allennlp.concurrency.watch import Watch
from mice_allennlp.config import parts
from mice_allennlp.config.keywords import ProbeKeywords, keyword_layers
from mice_allennlp.config.loading import settings_and_classifier
from mice_allennlp.config.resuming.fingerprints import Fingerprint
from mice_allennlp.config.settings import Settings
from mice_allennlp.explaining.request import Request
from mice_allennlp.explanation import Explanation
from mice_allennlp.jobs import stage2
from mice_allennlp.jobs.recheck import Recheck
from mice_allennlp.jobs.row_checks import checked
from mice_allennlp.jobs.selection import Selection, python_selection, select, source_of
from mice_allennlp.messages.errors import MiceError, at, quoted
from mice_allennlp.probes import CueProbe, Probe, SwapProbe, Variant
from mice_allennlp.probes.languages import in_language, probe_refusal, rows_language
from mice_allennlp.reports.explanations import Explanations
from mice_allennlp.reports.probes import NO_MATCH
from mice_allennlp.store.run_folder import RunFolder
from mice_allennlp.tasks import Example
from mice_allennlp.tasks.case import Case
from mice_allennlp.text.languages import other_language
from mice_allennlp.trials import recording

# Of one probe to one row. Each change's record repeats the row, so their product is limited too.
MOST_VARIANTS, MOST_CHARACTERS = 10_000, 10_000_000
_ROWS_AT_ONCE, _MOST_REPEATS = 32, 6
_SETTINGS_USED = ("classifier", "task", "probes", "protect", "only", "seed", "data")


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
    chosen = python_selection(rows, settings)
    prober = _Prober(settings, classifier, named, chosen)
    jobs = ((index, placed.row) for index, placed in chosen)
    found = [record for records in prober.probe_all(jobs) for record in records]
    return Explanations.of_a_job(
        found, prober.task.label_settings, [predictor, swap, config], rows=rows
    )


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
        self.rows = select(source_of(settings), settings)
        lists = (config["path"] for config in settings.probe_configs if config.get("path"))
        self.inputs = [self.rows.name, *lists]

    def run(self, folder: RunFolder, force: bool) -> None:
        classifier = parts.classifier(self.settings)
        prober = _Prober(self.settings, classifier, self.probes, self.rows)
        config = {k: v for k, v in prober.settings.to_config().items() if k in _SETTINGS_USED}
        recheck = Recheck(folder, prober.settings, prober.classifier, prober.task)
        recheck.prepare(Fingerprint(config, **self.rows.digests), force)
        predictor = Path(config["classifier"]["path"]).name
        title = f"Probes of {predictor} on {Path(self.rows.name).name}"
        folder.describe(config, title=title, rows=len(self.rows), train_overlap=None)
        stage2.run(folder, self.rows, prober.probe_all, shown=False)


class _Prober:
    """Making one checks that the rows suit the task and the probes, and checks the predictor."""

    def __init__(
        self, settings: Settings, classifier: Classifier, probes: dict[str, Probe], rows: Selection
    ) -> None:
        self.settings, self.classifier, self.task = checked(settings, classifier, rows, Request())
        self.probes, self.request = probes, self.settings.request
        with at(rows.name):
            texts = (example.text for example in rows.examples(self.task))
            self.language = rows_language(probes, texts, settings.language)

    def probe_all(self, jobs: stage2.Jobs) -> stage2.Results:
        for chunk in chunked(jobs, _ROWS_AT_ONCE):
            yield from self._or_errors([Case.read(self.task, row, index) for index, row in chunk])

    def _or_errors(self, cases: list[Case]) -> list[list[Explanation]]:
        """If the rows fail together, each is tried alone, so that one's fault is only its own."""
        records = recording.or_error(partial(self._records, cases), recording.record_of(cases[0]))
        if len(cases) > 1 and records[0].status == "error":
            return [found for case in cases for found in self._or_errors([case])]
        rows = [[record for record in records if record.index == case.index] for case in cases]
        return [[replace(record, row_records=len(row)) for record in row] for row in rows]

    def _records(self, cases: list[Case]) -> list[Explanation]:
        records: list[Explanation] = []
        changed: list[tuple[Explanation, Variant]] = []
        examples: list[Example] = []  # before and after each change
        for case in cases:
            example = case.example
            language = self.language or other_language(example.text)
            for name, each in self.probes.items():
                record = replace(recording.record_of(case), probe=name, expects=each.expects)
                reason = recording.refusal(example) or probe_refusal(each, language)
                if reason or not (variants := self._variants(each, case)):
                    records.append(replace(record, message=reason or NO_MATCH))
                    continue
                for variant in (in_language(found, language) for found in variants):
                    changed.append((record, variant))
                    examples += [example, example.with_text(variant.edit.text)]
        watch = Watch(self.settings.row_timeout, may_hang=True)
        scores = chunked(predictions(self.classifier, examples, watch), 2)
        for (record, (edit, group, from_group)), (before, after) in zip(
            changed, scores, strict=True
        ):
            record = replace(record, group=group, from_group=from_group)
            record = recording.with_original(record, before)
            records.append(recording.with_edit(record, edit, after, after.nearest(before.others)))
        self._require_repeatable(records, {case.index: case.example for case in cases}, watch)
        return records

    def _require_repeatable(
        self, records: list[Explanation], rows: dict[int, Example], watch: Watch
    ) -> None:
        """Each original is asked again, and both sides of each flip more often if they are few."""
        flips: dict[tuple[int, str], Answer] = {}
        others: dict[tuple[int, str], Answer] = {}
        for record in records:
            for each in islice(answers_in(record, rows[record.index]), 1 + record.flipped):
                (flips if record.flipped else others)[record.index, each.example.text] = each
        require_repeatable(self.classifier, [*(others | flips).values()], watch, times=1)
        times = min(_MOST_REPEATS, max(1, _ROWS_AT_ONCE // max(1, len(flips))))
        require_repeatable(self.classifier, [*flips.values()], watch, times)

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
