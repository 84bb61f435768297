"""A chat as a model's tokens. AllenNLP's own pin of transformers knows no chat templates."""

import json
import re
import shutil
from pathlib import Path

from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import Tokenizer

from mice_allennlp.compat.hugging_face import for_any_version
from mice_allennlp.engines.engine import Chat

_TEMPLATE, _SETTINGS, _TOKENIZER = "chat_template.jinja", "tokenizer_config.json", "tokenizer.json"
# These tags mark the replies for training, and write nothing.
_MARKS = re.compile(r"(?<=\{%)(-?\s*)(end)?generation(?=\s*-?%\})")


class ChatFormat:
    def __init__(self, folder: Path) -> None:
        settings = json.loads((folder / _SETTINGS).read_bytes())
        self._tokens = {
            key: value["content"] if isinstance(value, dict) else value or ""
            for key, value in settings.items()
            if key in ("bos_token", "eos_token")
        }
        self._source = _MARKS.sub(r"\1\2with", (folder / _TEMPLATE).read_text("utf-8"))
        environment = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)
        self._template = environment.from_string(self._source)
        self._tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
        self.end = self._tokenizer.token_to_id(self._tokens["eos_token"])

    @staticmethod
    def copy(source: Path, target: Path) -> None:
        """Copies the files that a `ChatFormat` reads."""
        shutil.copyfile(source / _SETTINGS, target / _SETTINGS)
        settings = json.loads((source / _SETTINGS).read_bytes())
        if (source / _TEMPLATE).exists():
            shutil.copyfile(source / _TEMPLATE, target / _TEMPLATE)
        elif isinstance(template := settings.get("chat_template"), str):
            (target / _TEMPLATE).write_text(template, "utf-8")
        else:
            raise ValueError("it has no chat template, so it is no instruction model")
        tokenizer = for_any_version(json.loads((source / _TOKENIZER).read_bytes()))
        (target / _TOKENIZER).write_text(json.dumps(tokenizer), "ascii")

    def encode(self, chat: Chat) -> list[int]:
        prompt = self._template.render(
            messages=chat.messages(self._source),
            add_generation_prompt=True,
            enable_thinking=False,
            strftime_now=lambda _: "",  # An edit must not depend on the day.
            **self._tokens,
        )
        return self._tokenizer.encode(prompt, add_special_tokens=False).ids

    def decode(self, tokens: list[int]) -> str:
        return self._tokenizer.decode(tokens)
