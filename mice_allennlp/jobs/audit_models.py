"""An audit's judge and encoder. It goes on without a default one that is not to be had."""

import logging
import sys

from tqdm import tqdm

from mice_allennlp.classifiers import Classifier
from mice_allennlp.components import registered, resolved
from mice_allennlp.config import parts
from mice_allennlp.config.settings import Settings
from mice_allennlp.engines.encoder import DEFAULT_ENCODER, MULTILINGUAL_ENCODER, Encoder
from mice_allennlp.engines.llama_model import LlamaModel
from mice_allennlp.judges import Judge
from mice_allennlp.messages.advice import warn
from mice_allennlp.messages.errors import MiceError

logger = logging.getLogger(__name__)

DEFAULT_JUDGE = "evidence"
NOT_LOADED = "Cues are judged once the default judge is there: run the audit again to download it."


def judge(settings: Settings, classifier: Classifier, language: str, may_ask: bool) -> Judge | str:
    """
    The first of the judges that can weigh a cue in that language, or else why there is none. The
    others are not even loaded. If it `may_ask`, a user at a terminal can decline the download.
    """
    configs = [x for x in settings.judge_configs if _question(x) not in ("reads", "harmless")]
    if not configs:
        return 'Cues are judged if the setting "judges" is left out.'
    for config in configs:
        kind = registered(Judge, config["type"], "judges")[0]
        if language != "en" and kind.english_only and language not in kind.also_knows:
            continue
        if config != resolved(Judge, DEFAULT_JUDGE, "judges"):
            return parts.judge(settings, config, classifier)
        try:
            if may_ask and _is_declined(config["path"]):
                return NOT_LOADED
            return parts.judge(settings, config, classifier)
        except MiceError as error:
            warn(logger, "The audit goes on with its cues unjudged. %s", error.wordings)
            return NOT_LOADED
    return f'Only a chat judge can judge cues in "{language}".'


def encoder(settings: Settings, language: str) -> Encoder | None:
    if (path := settings.audit.encoder) != DEFAULT_ENCODER:
        return Encoder(path) if path else None
    try:
        return Encoder(path if language == "en" else MULTILINGUAL_ENCODER)
    except MiceError as error:
        warn(logger, "The audit goes on without families of like words. %s", error.wordings)
        return None


def _question(config: dict) -> str | None:
    kind = registered(Judge, config["type"], "judges")[0]
    return config.get("question", getattr(kind, "question", None))


def _is_declined(path: str) -> bool:
    if not (
        sys.stdin.isatty() and sys.stderr.isatty() and (size := LlamaModel(path).download_size)
    ):
        return False
    question = f"To tell shortcuts from reasons, download {path} once ({size:.1f} GB)? [Y/n] "
    with tqdm.external_write_mode(sys.stderr):
        print(question, end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().casefold().startswith("n")
