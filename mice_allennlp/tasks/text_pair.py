from mice_allennlp.tasks.task import Example, Task

PAIR_KEYS = [
    ("premise", "hypothesis"),
    ("sentence1", "sentence2"),
    ("question1", "question2"),
    ("text1", "text2"),
    ("text", "text_pair"),
    ("question", "sentence"),
]
_INFERENCE = ("entailment", "neutral", "contradiction")


def inference_label(words: str) -> str | None:
    """Which of natural language inference's three labels these words are, if any."""
    return next((name for name in _INFERENCE if words.casefold().startswith(name[:6])), None)


@Task.register("text_pair")
class TextPairTask(Task):
    """
    Two texts, as in entailment and paraphrase. Registered as `text_pair`.

    The second is edited unless `field` names the first. The editor reads the other as context.
    """

    kind, texts = "text_pair", 2
    default_prompt = "label: {label}. context: {context} input: {text}"
    unlabelled_prompt = "context: {context} input: {text}"

    def _aliases(self, key: str) -> list[str]:
        return [pair[self.keys.index(key)] for pair in PAIR_KEYS]

    def _default_key(self) -> str:
        return self.keys[1]

    def _prompt_values(self, example: Example, label: str | None) -> dict[str, str]:
        return {"context": str(example.inputs[self.keys[1 - self.keys.index(example.key)]])}
