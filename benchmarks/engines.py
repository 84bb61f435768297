"""
The engines on a busy machine (`busy`), and with several replies at once (`together`).

    python benchmarks/engines.py busy
    python benchmarks/engines.py together --engine llama.cpp
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import torch
from runs import DISTILBERT, ROOT, print_table

from mice_allennlp.classifiers.loading import load_classifier
from mice_allennlp.editors.rewrite.editor import DEFAULT_REWRITER
from mice_allennlp.engines.engine import Chat
from mice_allennlp.engines.llama_cpp import LlamaCppEngine, as_gguf
from mice_allennlp.engines.llama_model import LlamaModel
from mice_allennlp.engines.open_vino import OpenVinoEngine, as_openvino

ENGINES = {
    "llama.cpp": lambda name, slots: LlamaCppEngine(as_gguf(LlamaModel(name)), slots),
    "OpenVINO": lambda name, slots: OpenVinoEngine(as_openvino(LlamaModel(name)), slots),
}
SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ROWS = (ROOT / "examples/reviews.jsonl").read_text().splitlines()
EXAMPLES = (("The plot is dull, and far too long.", "The plot is lively, and never too long."),)
CHATS = [
    Chat("Turn the opinion round. Change few words.", EXAMPLES, json.loads(row)["text"])
    for row in ROWS
]


def work_of(part: str, editor: str):
    if part in ENGINES:
        engine = ENGINES[part](editor, 1)
        engine.reply(CHATS[0]._replace(data="Bad."), 1)
        return lambda: [engine.reply(chat, 16) for chat in CHATS[: 3 if editor == SMALL else 1]]
    model = load_classifier({"path": DISTILBERT}, -1).model
    return torch.no_grad()(lambda: [model(torch.full((1, 64), 2000)) for _ in range(20)])


def timed(part: str, editor: str, threads: int, is_busy: bool, spins: bool) -> str:
    if spins:  # OpenMP has read its variables already, so this only turns our limit off.
        os.environ["GOMP_SPINCOUNT"] = "300000"
    torch.set_num_threads(threads)
    work = work_of(part, editor)
    other = is_busy and subprocess.Popen([sys.executable, "-c", "while True: pass"])
    try:
        started = time.perf_counter()
        work()
        return f"{time.perf_counter() - started:.2f}"
    finally:
        if other:
            other.kill()


def seconds(*arguments: object) -> str:
    """In a child process, since a process's way to wait is set for good."""
    with ProcessPoolExecutor(1, get_context("fork")) as child:
        return child.submit(timed, *arguments).result()


def busy(args: argparse.Namespace) -> None:
    cores = sorted(os.sched_getaffinity(0))[:2]
    os.sched_setaffinity(0, cores)
    ways = {
        "Idle, OpenMP's own waiting": (2, False, True),
        "Idle": (2, False, False),
        "Busy": (2, True, False),
        "Busy, one thread": (1, True, False),
    }
    table = [
        [part, *(seconds(part, args.editor or SMALL, *way) for way in ways.values())]
        for part in ([args.engine] if args.engine else [*ENGINES, "torch"])
    ]
    print(f"Seconds on {len(cores)} cores. When busy, another process takes all of one.\n")
    print_table(["", *ways], table)


def together(args: argparse.Namespace) -> None:
    table, alone = [], None
    for slots in (1, 4):
        engine = ENGINES[args.engine or "llama.cpp"](args.editor or DEFAULT_REWRITER, slots)
        engine.reply(CHATS[0]._replace(data="Bad."), 1)
        started, used = time.perf_counter(), time.process_time()
        with ThreadPoolExecutor(slots) as threads:
            replies = list(threads.map(engine.reply, CHATS[: args.rows], [60] * args.rows))
        times = f"{time.perf_counter() - started:.1f}", f"{time.process_time() - used:.1f}"
        alone, peak = alone or replies, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        table.append([slots, *times, f"{peak:.2f}", sum(map(str.__ne__, alone, replies))])
        del engine
    print_table(["Slots", "Seconds", "CPU seconds", "Peak GB", "Replies that differ"], table)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["busy", "together"])
    parser.add_argument("--engine", choices=ENGINES)
    parser.add_argument("--editor", help="default: a small one for busy, the default for together")
    parser.add_argument("--rows", type=int, default=8)
    arguments = parser.parse_args()
    {"busy": busy, "together": together}[arguments.what](arguments)
