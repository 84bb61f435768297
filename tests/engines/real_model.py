"""Each engine on a small real model. It is run as a program, with a folder to write in."""

import signal
import sys
import urllib.error
import urllib.request
from pathlib import Path

import pytest

from mice_allennlp.engines.engine import Chat
from mice_allennlp.engines.hugging_face import TransformersEngine
from mice_allennlp.engines.llama_cpp import LlamaCppEngine
from mice_allennlp.engines.local import OpenVinoEngine, converted
from tests.gguf_files import write_gguf

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CAPITALS = Chat("Name the capital.", (("Spain", "Madrid"), ("Italy", "Rome")), "France")


def check(folder):
    llama = LlamaCppEngine(write_gguf(SMOL, folder))
    for engine in (OpenVinoEngine(converted(SMOL)), llama, TransformersEngine(SMOL, -1)):
        assert engine.reply(CAPITALS, 8) == "Paris"
        assert engine.reply(CAPITALS._replace(data="Japan"), 8) == "Tokyo"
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
    check(Path(sys.argv[1]))
