from mice_allennlp.commands import evaluate, mice, report  # noqa: F401
