"""What Stage 1 has learned about each label, as the file `labels.json`."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from mice_allennlp.explanation import FORMAT_VERSION, check_version
from mice_allennlp.files.atomic import write_json
from mice_allennlp.files.paths import located
from mice_allennlp.messages.errors import reported_as

NOTES_FILE = "labels.json"
_PERSONAL = re.compile(r"@|://|www\.|\d(?:[ .-]?\d){5}")


class LabelNote(NamedTuple):
    description: str | None = None  # `None` if the label's own name serves
    words: tuple[str, ...] = ()  # the most typical first
    examples: tuple[str, ...] = ()


class Notes(NamedTuple):
    model: str  # the editor's, which wrote the descriptions
    labels: Mapping[str, LabelNote]

    @classmethod
    def read(cls, path: str | Path) -> "Notes":
        fix = f"Give the editor/{NOTES_FILE} of an earlier run."
        with reported_as(f"{path}: it holds no notes on labels", fix):
            found = json.loads(Path(path).expanduser().read_bytes())
            check_version(found["format_version"])
            labels = {
                label: LabelNote(each["description"], tuple(each["words"]), tuple(each["examples"]))
                for label, each in found["labels"].items()
            }
            return cls(located(str(found["model"]), Path(path).expanduser()), labels)

    def write(self, path: Path) -> None:
        labels = {label: note._asdict() for label, note in self.labels.items()}
        write_json(path, {"format_version": FORMAT_VERSION, "model": self.model, "labels": labels})

    @property
    def descriptions(self) -> dict[str, str]:
        return {label: note.description for label, note in self.labels.items() if note.description}


def is_impersonal(sentence: str) -> bool:
    """With no handle, address or long number, which must not pass from one row into another."""
    return not _PERSONAL.search(sentence)


def notes_file(path: str) -> Path | None:
    """The file that `path` names, if it is such notes or the folder that holds them."""
    found = Path(path).expanduser()
    if found.suffix == ".json":
        return found
    is_only_notes = (found / NOTES_FILE).is_file() and not (found / "config.json").exists()
    return found / NOTES_FILE if is_only_notes else None
