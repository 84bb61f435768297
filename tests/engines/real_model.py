"""Each engine on a small real model. It is run as a program."""

import signal
import urllib.error
import urllib.request

import pytest

from mice_allennlp.engines.engine import Chat
from mice_allennlp.engines.hugging_face import TransformersEngine
from mice_allennlp.engines.llama_cpp import LlamaCppEngine, as_gguf
from mice_allennlp.engines.llama_model import LlamaModel
from mice_allennlp.engines.open_vino import OpenVinoEngine, as_openvino

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CAPITALS = Chat("Name the capital.", (("Spain", "Madrid"), ("Italy", "Rome")), "France")


def check():
    llama = LlamaCppEngine(as_gguf(model := LlamaModel(SMOL)))
    for engine in (OpenVinoEngine(as_openvino(model)), llama, TransformersEngine(SMOL, -1)):
        assert engine.reply(CAPITALS, 8) == "Paris"
        assert engine.reply(CAPITALS._replace(data="Japan"), 8) == "Tokyo"
        assert engine.reply(CAPITALS, 20, "The capital of ", " is") == "The capital of France is"
        assert engine.reply(Chat("Tell a long story.", (), "Go on."), 3) == ""  # It is cut off.
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="401"):
        opener.open(f"{llama.server.listening_address}/slots")

    def stop(*_):
        raise KeyboardInterrupt

    old = signal.signal(signal.SIGALRM, stop)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.1)
            while True:
                llama.reply(CAPITALS, 200)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, old)
    assert llama.reply(CAPITALS, 8) == "Paris"  # It waits for the reply that was left behind.


if __name__ == "__main__":
    check()
