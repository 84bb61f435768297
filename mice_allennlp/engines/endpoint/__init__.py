"""A chat model behind an OpenAI-compatible endpoint: as classifier, editor or judge."""

from mice_allennlp.engines.endpoint.credentials import check_url
from mice_allennlp.engines.endpoint.direct import DirectEndpoint
from mice_allennlp.engines.endpoint.endpoint import Endpoint
from mice_allennlp.engines.endpoint.reply import Reply
from mice_allennlp.engines.endpoint.request import Question

__all__ = ["DirectEndpoint", "Endpoint", "Question", "Reply", "check_url"]
