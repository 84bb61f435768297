"""
Noticing that an editor's server has another model now. Records do not hold the editor's replies,
so a run notes its rewrites of a few sentences, and asks for them again when it goes on.
"""

from contextlib import closing, suppress
from dataclasses import dataclass

from mice_allennlp.concurrency.lazy import Lazy
from mice_allennlp.config import parts
from mice_allennlp.config.settings import Settings
from mice_allennlp.editors.editor import Editor, RewriteRequest
from mice_allennlp.engines.loaded_models import LoadedModels
from mice_allennlp.explaining.recipes import recipe_for
from mice_allennlp.explanation import Explanation
from mice_allennlp.files.digests import digest
from mice_allennlp.jobs.recheck import TRIES, example_of
from mice_allennlp.jobs.stage2 import Results
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.store.run_folder import RunFolder
from mice_allennlp.tasks import Task
from mice_allennlp.text.sentences import changed_spans, short_sentences
from mice_allennlp.version import VERSION

_SENTENCES = 3


@dataclass
class EditorRecheck:
    folder: RunFolder
    settings: Settings
    task: Task

    def noting(self, results: Results) -> Results:
        """Passes the results on, and notes the rewrites for the first of them."""
        editor, noted = Lazy(self._editor), self._noted()
        left = _SENTENCES - len(noted) if self.settings.editor.get("endpoint") else 0
        with closing(results):
            for records in results:
                if left > 0 and records[0].find and recipe_for(records[0].find).proposers:
                    left -= 1
                    with suppress(MiceError):  # The row is done, and must not be lost over this.
                        noted[_key(records[0])] = self._rewrite(editor(), records[0])
                        self.folder.note(rewrites={VERSION: noted})
                yield records

    def differences(self) -> list[str]:
        """An editor that samples writes something else each time, which shows no change."""
        noted = self._noted()
        records = {_key(r): r for r in self.folder.edits.readable() if _key(r) in noted}
        if not records:
            return []
        changed: dict[str, str] = {}
        for attempt in range(TRIES):
            self.folder.forget_replies(with_counts=False)
            editor = self._editor()
            now = {key: self._rewrite(editor, records[key]) for key in changed or records}
            changed = {
                key: reply
                for key, reply in now.items()
                if (reply == changed[key] if attempt else reply != noted[key])
            }
            if 2 * len(changed) <= len(records):
                return []
        return ["editor (what it writes for the rows that are done)"]

    def _editor(self) -> Editor:
        return parts.editor(self.settings, self.task, LoadedModels())

    def _noted(self) -> dict[str, str]:
        """Another release may word its requests otherwise."""
        return self.folder.state().get("rewrites", {}).get(VERSION, {})

    def _rewrite(self, editor: Editor, record: Explanation) -> str:
        example, toward = example_of(record, self.task), str(record.contrast_label)
        sentences = short_sentences(example.text)
        span = [*(changed_spans(record.edit, sentences) if record.changes else ()), *sentences][0]
        request = RewriteRequest(example, span, str(record.original_label), toward)
        return digest(editor.knows(example, toward) and editor.rewrite(request))


def _key(record: Explanation) -> str:
    return f"{record.index} {record.contrast_label}"
