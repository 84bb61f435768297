from dataclasses import replace
from string import ascii_lowercase

from mice_allennlp.labels.names import fold
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.tasks.task import Example, Row, Task

OPTION_KEYS = ("options", "alternatives", "choices")
_PASSAGE_KEYS = ("article", "prefix", "passage", "context")


@Task.register("multiple_choice")
class MultipleChoiceTask(Task):
    """
    A passage, perhaps a question, and any number of options. Registered as `multiple_choice`.

    A label is an option's index from 0; its letter is accepted too. The options are the one of
    `keys` named `options`, `alternatives` or `choices`, or else the last.
    """

    kind = "multiple_choice"
    default_prompt = (
        "question: {question} answer: choice{label}: {option} context: {text} {choices}"
    )
    unlabelled_prompt = "question: {question} context: {text} {choices}"

    @property
    def options_key(self) -> str:
        return next((key for key in self.keys if key in OPTION_KEYS), self.keys[-1])

    def example(self, row: Row) -> Example:
        example = super().example(row)
        options = example.inputs[self.options_key]
        if not isinstance(options, list) or len(options) < 2:
            raise MiceError(
                f'"{self.options_key}" must be a JSON list of at least two options. '
                'Write it as ["first", "second"] in a .jsonl or .json file.'
            )
        inputs = {**example.inputs, self.options_key: [str(option) for option in options]}
        labels = tuple(map(str, range(len(options))))
        return replace(example, inputs=inputs, labels=labels, options_key=self.options_key)

    def label(self, name: object, example: Example) -> str:
        letters = dict(zip(ascii_lowercase, example.labels, strict=False))
        return letters.get(fold(name)) or super().label(name, example)

    def _aliases(self, key: str) -> list[str]:
        return list(OPTION_KEYS) if key == self.options_key else []

    def _default_key(self) -> str:
        return next((key for key in self.keys if key in _PASSAGE_KEYS), self.keys[0])

    def _prompt_values(self, example: Example, label: str | None) -> dict[str, str]:
        options = example.inputs[self.options_key]
        others = [key for key in self.keys if key not in (example.key, self.options_key)]
        return {
            "question": " ".join(str(example.inputs[key]) for key in others),
            "option": "" if label is None else options[int(label)],
            "choices": " ".join(f"choice{i}: {option}" for i, option in enumerate(options)),
        }
