"""A chat as a model's tokens. AllenNLP's own pin of transformers knows no chat templates."""

import json
import re
from pathlib import Path
from typing import NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import Tokenizer

from mice_allennlp.compat.hugging_face import for_any_version
from mice_allennlp.engines.engine import Chat
from mice_allennlp.engines.llama_model import LlamaModel

_SETTINGS, _TOKENIZER = "chat.json", "tokenizer.json"
# These tags mark the replies for training, and write nothing.
_MARKS = re.compile(r"(?<=\{%)(-?\s*)(end)?generation(?=\s*-?%\})")


class ChatFormat:
    def __init__(self, folder: Path) -> None:
        settings = json.loads((folder / _SETTINGS).read_bytes())
        self.ends, self._source = settings["ends"], _MARKS.sub(r"\1\2with", settings["template"])
        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        given = {**settings["tokens"], "raise_exception": _refuse}
        self._template = environment.from_string(self._source, given)
        self.tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
        # The file holds whatever the last call before saving asked for.
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()

    @staticmethod
    def write(model: LlamaModel, folder: Path) -> None:
        """Writes the files that a `ChatFormat` reads."""
        settings = {"template": model.template(), "tokens": model.special_tokens}
        (folder / _SETTINGS).write_text(json.dumps({**settings, "ends": model.ends}), "ascii")
        (folder / _TOKENIZER).write_text(json.dumps(for_any_version(model.tokenizer)), "ascii")

    def prompt(self, chat: Chat) -> str:
        return chat.prompt(
            self._source, lambda messages, **more: self._template.render(messages=messages, **more)
        )


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)
