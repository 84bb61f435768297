import os
from pathlib import Path

from allennlp.models import Model

from mice_allennlp.training import EditorModel


@Model.register("noting_editor")
class NotingEditor(EditorModel):
    """Each process writes down the words of the texts that it trains on."""

    def forward(self, infill):
        if self.training:
            with Path(self.serialization_dir, f"seen_{os.getpid()}.txt").open("a") as file:
                for field in infill:
                    print(
                        sorted(" ".join([*field.window.shown, *field.window.masked]).split()),
                        file=file,
                    )
        return super().forward(infill)
