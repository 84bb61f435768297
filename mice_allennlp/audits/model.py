"""The predictor as an audit asks it: many texts at a time, and none of them twice."""

import hashlib
import json
import logging
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from more_itertools import chunked

from mice_allennlp.classifiers import Classifier, Scorer
from mice_allennlp.classifiers.many_rows import predictions
from mice_allennlp.classifiers.prediction import Prediction
from mice_allennlp.classifiers.self_check import WrongAnswers
from mice_allennlp.concurrency.watch import Watch
from mice_allennlp.messages.errors import MiceError, describe
from mice_allennlp.tasks import Example

logger = logging.getLogger(__name__)

AT_ONCE = 64
# After so many failures in a row, the fault lies with the predictor and not with the texts.
_MOST_FAILURES = 50


class Model:
    """
    Every answer is kept in `database`. An audit makes the same choices from the same answers, so
    one that was stopped gets back to where it was with no call of the predictor.
    """

    def __init__(self, classifier: Classifier, database: sqlite3.Connection, timeout: float):
        self.classifier, self._database, self._timeout = classifier, database, timeout
        self.calls, self.last_failure, self._failures = 0, "", 0
        database.execute("CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, value TEXT)")

    def kept_scores(self, examples: Iterable[Example]) -> Iterator[tuple[Example, dict]]:
        return ((each, known[0]) for each in examples if (known := self._read(_key(each))))

    def forget(self) -> None:
        with self._database:
            self._database.execute("DELETE FROM answers")

    def predict(self, examples: Sequence[Example]) -> list[Prediction | None]:
        """`None` for a text that the predictor fails on."""
        self.calls += len(examples)
        new = {_key(e): e for e in examples if self._read(_key(e)) is None}
        for chunk in chunked(new.values(), AT_ONCE):
            self._score(chunk)
        head, found = self.classifier.output_head, (self._read(_key(e)) for e in examples)
        return [each and Prediction(each[0], tuple(each[1]), head) for each in found]

    def search(self, example: Example, work: Callable[[Scorer], Any]) -> Any:
        """What `work` finds out about one row, as JSON values; `None` if it fails."""
        if (known := self._read(key := _key(example, "search"))) is None:
            scorer = Scorer(self.classifier, example, watch=self._watch())
            if (known := self._tried(lambda: [work(scorer), scorer.calls])) is None:
                return None
            self._write([(key, known)])
        self.calls += known[1]
        return known[0]

    def _score(self, examples: list[Example]) -> None:
        found = self._tried(lambda: predictions(self.classifier, examples, self._watch()))
        if found:
            self._write(
                [(_key(e), [p.probs, p.given]) for e, p in zip(examples, found, strict=True)]
            )
        elif len(examples) > 1:  # So that one text's fault is only its own.
            for example in examples:
                self._score([example])

    def _tried(self, work: Callable[[], Any]) -> Any:
        try:
            found, self._failures = work(), 0
            return found
        except WrongAnswers:
            raise
        except Exception as error:
            logger.info("The predictor fails", exc_info=True)
            self.last_failure, self._failures = describe(error), self._failures + 1
        if self._failures > _MOST_FAILURES:
            raise MiceError(
                f"the predictor fails on {_MOST_FAILURES} texts in a row: "
                f"{self.last_failure.removesuffix('.')}. Mend it, and run the audit again."
            )
        return None

    def _watch(self) -> Watch:
        return Watch(self._timeout, may_hang=True)

    def _read(self, key: bytes) -> Any:
        found = self._database.execute("SELECT value FROM answers WHERE key = ?", [key]).fetchone()
        return found and json.loads(found[0])

    def _write(self, answers: list[tuple[bytes, Any]]) -> None:
        with self._database:
            self._database.executemany(
                "REPLACE INTO answers VALUES (?, ?)", [(k, json.dumps(v)) for k, v in answers]
            )


def _key(example: Example, *more: str) -> bytes:
    return hashlib.blake2b(ascii([dict(example.inputs), *more]).encode(), digest_size=16).digest()
