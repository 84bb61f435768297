"""A predictor that fails, stops or dies on cue. Environment variables give the cues."""

import os
import re
import signal
import time
from contextlib import suppress
from pathlib import Path

from tests import toys
from tests.chat_server import completion

SETTINGS = {
    "classifier": {"type": "callable", "labels": ["negative", "positive"]},
    "editor.type": "toy",
    "searcher.type": "paper",
    "language_model": None,
    "judges": [],
}
PATH = "tests.jobs.troubles:predict"
trouble = None


def predict(texts):
    if trouble and any("trouble" in text for text in texts):
        if trouble is not signal.SIGTERM:
            raise trouble
        signal.raise_signal(trouble)
        time.sleep(1)  # Until the main thread has answered it.
    while any("forever" in text for text in texts):
        with suppress(Exception):  # As a client that tries again would.
            time.sleep(60)
    # Whoever removes the file dies, so one worker does.
    fuse = Path(os.environ.get("MICE_TEST_FUSE", "/no/fuse"))
    if fuse.exists() and any("trouble" in text for text in texts):
        fuse.unlink()
        os.kill(os.getpid(), signal.SIGKILL)
    return toys.counting(texts)


def rewriter(request):
    """For `ChatServer`: an editor that turns the sentence round."""
    sentence = request["messages"][-1]["content"].partition("Sentence: ")[2].partition("\n")[0]
    turned = {"great": "awful", "awful": "great"}
    return completion(re.sub("great|awful", lambda word: turned[word[0]], sentence) or "yes")


def rows(count=8):
    found = toys.reviews(count, seed=3)
    found[count // 2]["text"] += " trouble"
    return found


def edits(folder):
    """A run's records, less what may differ from run to run."""
    return [{**record, "seconds": None} for record in toys.read_rows(Path(folder, "edits.jsonl"))]
