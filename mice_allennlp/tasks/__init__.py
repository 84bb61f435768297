from mice_allennlp.tasks.classification import ClassificationTask
from mice_allennlp.tasks.multiple_choice import MultipleChoiceTask
from mice_allennlp.tasks.prompts import Prompt
from mice_allennlp.tasks.task import Example, Row, Task
from mice_allennlp.tasks.text_pair import TextPairTask

__all__ = [
    "ClassificationTask",
    "Example",
    "MultipleChoiceTask",
    "Prompt",
    "Row",
    "Task",
    "TextPairTask",
]
