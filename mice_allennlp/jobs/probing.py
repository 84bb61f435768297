"""Probing: every change of a kind, scored in full batches. For the command and for Python."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from random import Random
from typing import Any

from typing_extensions import Unpack

from mice_allennlp import recording
from mice_allennlp.classifiers import Classifier
from mice_allennlp.classifiers.many_rows import predictions
from mice_allennlp.classifiers.self_check import checked_on_rows
from mice_allennlp.common.components import build
from mice_allennlp.common.errors import MiceError, at, quoted
from mice_allennlp.common.watch import Watch
from mice_allennlp.config import defaults, parts
from mice_allennlp.config.keywords import ProbeKeywords, keyword_layers
from mice_allennlp.config.loading import settings_and_classifier
from mice_allennlp.config.resuming.fingerprints import Fingerprint
from mice_allennlp.config.settings import Settings
from mice_allennlp.dataset_readers import PlacedRow
from mice_allennlp.explanation import Explanation
from mice_allennlp.jobs import stage2
from mice_allennlp.jobs.recheck import changed_scores
from mice_allennlp.jobs.row_checks import check_rows
from mice_allennlp.jobs.selection import Selection, select, source_of
from mice_allennlp.probes import CueProbe, Probe, SwapProbe, Variant
from mice_allennlp.probes.languages import in_language, probe_refusal, rows_language
from mice_allennlp.reports.explanations import Explanations, with_facts
from mice_allennlp.reports.probes import NO_MATCH
from mice_allennlp.request import Request
from mice_allennlp.store.run_folder import RunFolder
from mice_allennlp.tasks import Example, Row, Task
from mice_allennlp.tasks.case import Case
from mice_allennlp.tasks.python_rows import as_row, as_rows
from mice_allennlp.text.languages import other_language

MOST_VARIANTS = 10_000
_ROWS_AT_ONCE = 32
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
    prober = _Prober.checked(settings, classifier, named, chosen)
    jobs = ((index, placed.row) for index, placed in chosen)
    found = [record for records in prober.probe_all(jobs) for record in records]
    return with_facts(found, prober.task.label_settings, [predictor, swap, config]).with_table(rows)


def python_selection(rows: Any, settings: Settings) -> Selection:
    """Of a list, a DataFrame or a `datasets.Dataset`."""
    key, data = settings.task.get("field") or "text", settings.data
    placed = [PlacedRow(f"row {i}", dict(as_row(row, key))) for i, row in enumerate(as_rows(rows))]
    return Selection(placed, "rows", data.limit, data.sample, settings.seed)


def _named(settings: Settings, own: Sequence[Probe] = ()) -> dict[str, Probe]:
    """By the name that their records hold: a swap's file, or else the type."""
    found = [
        (
            Path(c["path"]).stem if c["type"] == "swap" and c["path"] else c["type"],
            build(Probe, c, "probes"),
        )
        for c in settings.probe_configs
    ]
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
        self.inputs = [
            self.rows.name,
            *(c["path"] for c in settings.probe_configs if c.get("path")),
        ]

    def run(self, folder: RunFolder, force: bool) -> None:
        classifier = parts.classifier(self.settings, timed=True)
        prober = _Prober.checked(self.settings, classifier, self.probes, self.rows)
        config = {k: v for k, v in prober.settings.to_config().items() if k in _SETTINGS_USED}
        rescore = partial(changed_scores, folder, prober.classifier, prober.task)
        folder.prepare(None, Fingerprint(config, **self.rows.digests), force, rescore)
        title = (
            f"Probes of {Path(config['classifier']['path']).name} on {Path(self.rows.name).name}"
        )
        folder.describe(config, title=title, rows=len(self.rows), train_overlap=None)
        stage2.run(folder, self.rows, prober.probe_all, shown=False)


@dataclass(frozen=True)
class _Prober:
    settings: Settings
    classifier: Classifier
    task: Task
    probes: Mapping[str, Probe]
    request: Request
    language: str | None  # of all the rows, if it is not English

    @classmethod
    def checked(
        cls,
        settings: Settings,
        classifier: Classifier,
        probes: Mapping[str, Probe],
        rows: Selection,
    ) -> "_Prober":
        """Once the rows suit the task and the probes, and the predictor has passed its checks."""
        settings = defaults.for_classifier(settings, classifier, rows.first_keys)
        task = parts.task(settings)
        check_rows(rows, task, Request())
        with at(rows.name):
            texts = (task.example(row).text for _, (_, row) in rows)
            language = rows_language(probes, texts, settings.language)
        examples = (task.example(row) for _, (_, row) in rows)
        classifier = checked_on_rows(classifier, examples, settings.row_timeout)
        return cls(settings, classifier, task, probes, settings.request, language)

    def probe_all(self, jobs: stage2.Jobs) -> stage2.Results:
        waiting = iter(jobs)
        while chunk := list(islice(waiting, _ROWS_AT_ONCE)):
            yield from self._or_errors(chunk)

    def _or_errors(self, jobs: list[stage2.Job]) -> list[list[Explanation]]:
        """If the rows fail together, each is tried alone, so that one's fault is only its own."""
        records = recording.or_error(partial(self._records, jobs), self._start(jobs[0])[0])
        if len(jobs) > 1 and records[0].status == "error":
            return [found for job in jobs for found in self._or_errors([job])]
        rows = [[record for record in records if record.index == index] for index, _ in jobs]
        return [[replace(record, row_records=len(row)) for record in row] for row in rows]

    def _start(self, job: stage2.Job) -> tuple[Explanation, Example]:
        index, row = job
        example = self.task.example(row)
        return recording.new_record(
            row, index, example, self.task.gold_label(row, example)
        ), example

    def _records(self, jobs: list[stage2.Job]) -> list[Explanation]:
        records: list[Explanation] = []
        changed: list[tuple[Explanation, Example, Variant]] = []
        for job in jobs:
            start, example = self._start(job)
            language = self.language or other_language(example.text)
            for name, each in self.probes.items():
                record = replace(start, probe=name, expects=each.expects)
                reason = recording.refusal(example) or probe_refusal(each, language)
                variants = [] if reason else self._variants(each, job[1], example)
                changed += [(record, example, in_language(v, language)) for v in variants]
                if not variants:
                    records.append(replace(record, message=reason or NO_MATCH))
        pairs = [
            each for _, example, v in changed for each in (example, example.with_text(v.edit.text))
        ]
        scores = predictions(
            self.classifier, pairs, Watch(self.settings.row_timeout, may_hang=True)
        )
        for (record, _, variant), before, after in zip(
            changed, scores[::2], scores[1::2], strict=True
        ):
            record = replace(record, group=variant.group, from_group=variant.from_group)
            record = recording.with_original(record, before)
            records.append(
                recording.with_edit(record, variant.edit, after, after.nearest(before.others))
            )
        return records

    def _variants(self, chosen: Probe, row: Row, example: Example) -> list[Variant]:
        text, barred = example.text, self.request.protected(Case.read(self.task, row))
        found = list(
            islice(
                chosen.variants(text, Random(ascii([self.settings.seed, text]))), MOST_VARIANTS + 1
            )
        )
        if len(found) > MOST_VARIANTS:
            raise MiceError(
                f"the probe makes over {MOST_VARIANTS:,} changes here. Give it fewer words."
            )
        return [
            variant
            for variant in found
            if variant.edit.text != text
            and not any(c.span.overlaps(span) for c in variant.edit.changes for span in barred)
        ]
