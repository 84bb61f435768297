from typing import Any, Dict, List, Optional, cast

from allennlp.common.util import JsonDict, sanitize
from allennlp.data.fields import LabelField, TextField
from allennlp.interpret.attackers import Attacker
from allennlp.predictors import Predictor

from mice_allennlp.classifiers import AllenNlpClassifier
from mice_allennlp.explainer import Explainer
from mice_allennlp.messages.errors import MiceError


@Attacker.register("mice")
class MiceAttacker(Attacker):
    """
    MiCE with HotFlip's interface. Registered as `mice`.

        MiceAttacker(predictor).attack_from_json({"sentence": "A dull film."})["final"]

    # Parameters

    editor, config, overrides : as for `Explainer.load`.
    """

    def __init__(
        self,
        predictor: Predictor,
        editor: Optional[str] = None,
        config: Optional[str] = None,
        overrides: Optional[Dict[str, Any]] = None,
    ) -> None:
        super().__init__(predictor)
        self._explainer = Explainer.load(predictor, editor, config=config, overrides=overrides)
        self._classifier = cast(AllenNlpClassifier, self._explainer.classifier)

    def attack_from_json(  # type: ignore[override]
        self,
        inputs: JsonDict,
        input_field_to_attack: str = "tokens",
        grad_input_field: str = "grad_input_1",
        ignore_tokens: Optional[List[str]] = None,
        target: Optional[JsonDict] = None,
    ) -> JsonDict:
        """
        Returns HotFlip's `original`, `final` and `outputs`, and the record as `explanation`.

        `ignore_tokens` are protected. `target` is `{"label": NAME}`, or model outputs as HotFlip
        takes them. `grad_input_field` is not needed, and is ignored.
        """
        is_input = input_field_to_attack in self._explainer.task.keys
        chosen = {"field": input_field_to_attack} if is_input else {}
        explainer = self._explainer.for_row(inputs, **chosen)
        example = explainer.task.example(inputs)
        label = self._label(example.inputs, example.labels, target) if target else None
        explanation = explainer.explain(inputs, label, ignore_tokens)
        before, after = (
            self._classifier.instance(example.with_text(text).inputs)
            for text in (example.text, explanation.edited or example.text)
        )
        texts = [name for name, field in before.items() if isinstance(field, TextField)]
        name = input_field_to_attack if input_field_to_attack in texts else next(iter(texts), None)
        if name is None:
            raise MiceError("this model has no plain text field to attack. Use Explainer.")
        return sanitize(
            {
                "original": before[name].tokens,  # type: ignore[attr-defined]
                "final": [after[name].tokens],  # type: ignore[attr-defined]
                "outputs": [self._classifier.model.forward_on_instance(after)],
                "explanation": explanation.to_dict(),
            }
        )

    def _label(self, inputs: Any, labels: tuple[str, ...], target: JsonDict) -> str:
        if "label" in target:
            return target["label"]
        instance = self._classifier.instance(inputs)
        field = self.predictor.predictions_to_labeled_instances(instance, target)[0]["label"]
        assert isinstance(field, LabelField)
        return field.label if isinstance(field.label, str) else labels[field.label]
