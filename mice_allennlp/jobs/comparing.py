"""Replaying one model's edits on another. For the command and for Python."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

from more_itertools import always_iterable, chunked
from typing_extensions import Unpack

from mice_allennlp.audits.gates import model_words
from mice_allennlp.components import Config
from mice_allennlp.config import parts
from mice_allennlp.config.keywords import PredictorKeywords, keyword_layers, layer_of
from mice_allennlp.config.loading import settings_and_classifier
from mice_allennlp.config.resuming.fingerprints import Fingerprint
from mice_allennlp.config.settings import Settings
from mice_allennlp.explanation import Explanation
from mice_allennlp.files.atomic import replacing, write_json
from mice_allennlp.files.digests import digest
from mice_allennlp.jobs.replaying import Replay
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.reports.audits import Audit
from mice_allennlp.reports.explanations import Explanations
from mice_allennlp.reports.reporting import report
from mice_allennlp.reports.run import Run
from mice_allennlp.reports.summary import Summary
from mice_allennlp.store.edits_file import EditsFile
from mice_allennlp.store.keys import input_paths
from mice_allennlp.store.run_folder import RunFolder
from mice_allennlp.store.stored_run import StoredRun

_RECORDS_AT_ONCE = 128


def compare(
    first: Iterable[Explanation] | Audit | str | PathLike,
    predictor: Any,
    *,
    cue: str | None = None,
    slice: str | Sequence[str] | None = None,
    labels: Sequence[str] | None = None,
    config: str | PathLike | None = None,
    overrides: dict[str, Any] | None = None,
    **keywords: Unpack[PredictorKeywords],
) -> Any:
    """
    Replays a search, a probe or an audit on a second model. As `mice-compare`, whose flags are its
    keywords. It returns `Explanations`, each with the second model's scores and an `outcome`; or
    for a whole audit, an `Audit` with each finding measured again.

        compare("mice_runs/posts_audit", retrained).cues[["text", "first_effect", "effect"]]

    # Parameters

    first : the first model's records or `Audit`, or their run folder.
    predictor, labels, config, overrides : the second model, as for `Explainer.load`.
    cue : the one cue of an audit to replay.
    slice : columns, for each of whose values there are figures. Default: those of an audit.
    """
    if isinstance(first, (str, PathLike)):
        first = (Audit if StoredRun(Path(first)).findings() else Explanations).open(first)
    first = first if isinstance(first, (Audit, Explanations)) else Explanations(first)
    layers = keyword_layers(keywords, PredictorKeywords)
    layers += [layer_of("slice", [*always_iterable(slice)])] if slice else []
    settings, model = settings_and_classifier(predictor, labels, config, overrides, *layers)
    with closing(Replay(first.run, cue, settings, model)) as replay:
        second = list(replay.records())
        audited = None if first.run.audited is None else list(replay.audited())
    facts, audit = replay.conclusion(predictor, model_words(settings.classifier, labels))
    records = first.records if isinstance(first, Audit) else first
    found = Explanations.of_a_job(second, facts, [predictor, config], records, audited=audited)
    return Audit(audit, found) if audit else found


class ComparingRun:
    """`given` are the second model's settings, and `packages` are those to include."""

    def __init__(
        self, first: StoredRun, given: Config, cue: str | None, packages: Sequence[str] = ()
    ) -> None:
        first.require_edits()
        if not any(record.original_probs for record in first.edits):
            raise MiceError(
                f"{first.path}: none of its rows has a result to compare. Its report says why."
            )
        self._first, self._given, self._cue = first, given, cue
        self._settings = Settings.from_config(given)
        self._words = model_words(self._settings.classifier, packages=packages)
        self._model = Fingerprint({"classifier": given["classifier"]}).values

    def free_folder(self, usual: Path) -> Path:
        """The `usual` one; or if that holds another comparison, the next of `_2`, `_3`, …"""
        folders = (Path(f"{usual}_{number}") if number > 1 else usual for number in count(1))
        return next(each for each in folders if not self._holds_another(StoredRun(each)))

    def run(self, folder: RunFolder, sources: Sequence[str], force: bool) -> None:
        """`sources` are where the settings came from."""
        first = self._first
        if folder.path.resolve() == first.path.resolve():
            raise MiceError(f"{folder.path}: it is the run to compare. Give -s another folder.")
        run, sources = Run.stored(first), [*sources, str(first.edits.path)]
        inputs = run.facts["inputs"]
        with folder.claimed("comparison", [*sources, *(inputs or ())], force):
            if not force and self._holds_another(folder):
                raise MiceError(
                    f"{folder.path}: it holds another comparison. Give -s another folder, or pass "
                    "--force to replace it."
                )
            folder.forget_replies()
            model = Path(self._given["classifier"]["path"]).name
            self._write(
                run,
                folder,
                title=f"{model} on the edits of {first.path.resolve().name}",
                first_run=_path_to(first, folder),
                compared=self._identity(folder),
                inputs=None if inputs is None else [*inputs, *input_paths(self._given, sources)],
            )
            figures = Summary(folder.edits, folder.state()).figures()
            write_json(folder.path / "metrics.json", figures | folder.usage())
            report(folder)

    def _write(self, run: Run, folder: RunFolder, **known: Any) -> None:
        """What is in the folder stays until every result is on the disk."""
        settings = self._settings
        with ExitStack() as stack:
            replay = Replay(run, self._cue, settings, parts.classifier(settings))
            stack.callback(replay.close)
            files = {folder.edits: replay.records()}
            files |= {} if run.audited is None else {folder.audited_rows: replay.audited()}
            for file, records in files.items():
                new = EditsFile(stack.enter_context(replacing(file.path)))
                new.path.touch()
                for chunk in chunked(records, _RECORDS_AT_ONCE):
                    new.append(chunk)
            facts, audit = replay.conclusion(settings.classifier["path"], self._words)
            folder.clear()
            folder.note(**facts, **known)
        if audit:
            write_json(folder.path / "audit.json", audit)

    def _holds_another(self, folder: StoredRun) -> bool:
        state = folder.state()
        is_comparison = state.get("kind") == "comparison" and folder.has_edits()
        return is_comparison and state.get("compared") != self._identity(folder)

    def _identity(self, folder: StoredRun) -> str:
        """What tells one comparison from another: the run, the second model, and the cue."""
        return digest([_path_to(self._first, folder), self._model, self._cue])


def _path_to(run: StoredRun, start: StoredRun) -> str:
    """Relative, so that the two can be moved together. None leads to another drive."""
    there, here = run.path.resolve(), start.path.resolve()
    return os.path.relpath(there, here) if there.drive == here.drive else str(there)
