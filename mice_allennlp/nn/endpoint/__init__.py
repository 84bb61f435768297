"""A chat model behind an OpenAI-compatible endpoint: as classifier, editor or judge."""

from mice_allennlp.nn.endpoint.credentials import check_url
from mice_allennlp.nn.endpoint.endpoint import Endpoint
from mice_allennlp.nn.endpoint.reply import Reply
from mice_allennlp.nn.endpoint.request import Question

__all__ = ["Endpoint", "Question", "Reply", "check_url"]
