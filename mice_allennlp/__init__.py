from mice_allennlp import compat, training  # noqa
