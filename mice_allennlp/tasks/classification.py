from mice_allennlp.labels.row_keys import find_key
from mice_allennlp.messages.advice import either, option
from mice_allennlp.messages.errors import MiceError, quoted
from mice_allennlp.tasks.task import NO_HEADER, Row, Task


@Task.register("classification")
class ClassificationTask(Task):
    """One text and a fixed set of labels. Registered as `classification`."""

    kind, texts = "classification", 1
    default_prompt = "label: {label}. input: {text}"
    unlabelled_prompt = "input: {text}"

    def _sources(self, row: Row) -> dict[str, str]:
        key = self.keys[0]
        named = self.field or self.columns.get(key)
        # A file of bare texts has the key "text", whatever the predictor calls its input.
        source = find_key(row, [named] if named else [key, "text", "sentence"])
        if source is None:
            others = [name for name in row if name and name != self.gold.key(row).key]
            longest = max(others, key=lambda name: len(str(row[name])), default="KEY")
            raise MiceError(
                f"no text to edit. The row has the keys {quoted(row)}. "
                f"Pass {option('task.field', longest)}.{either(NO_HEADER, '')}"
            )
        return {key: source}
