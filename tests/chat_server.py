"""A mock of an OpenAI-compatible server, on loopback."""

import json
import math
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests import toys


def completion(text, tops=None, finish="stop", refusal=None):
    listed = [{"token": token, "logprob": score} for token, score in (tops or {}).items()]
    scored = (
        [{**max(listed, key=lambda each: each["logprob"]), "top_logprobs": listed}]
        if tops
        else None
    )
    choice = {
        "index": 0,
        "finish_reason": finish,
        "message": {"role": "assistant", "content": text, "refusal": refusal},
        "logprobs": scored and {"content": scored},
    }
    return {"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 2}}


def written(*steps, text=None, finish="stop"):
    """Each step is a token, or the probabilities of tokens, of which the first is written."""
    steps = [step if isinstance(step, dict) else {step: 1} for step in steps]
    listed = [[{"token": t, "logprob": math.log(p)} for t, p in step.items()] for step in steps]
    body = completion(text or "".join(tops[0]["token"] for tops in listed), finish=finish)
    body["choices"][0]["logprobs"] = {"content": [{**t[0], "top_logprobs": t} for t in listed]}
    return body


def classify(request, scored=True):
    """As `toys.counting` does."""
    negative, positive = toys.counting([request["messages"][-1]["content"]])[0]
    tops = {"neg": math.log(negative), "pos": math.log(positive)}
    wanted = scored and request.get("logprobs")
    return completion("positive" if positive > negative else "negative", wanted and tops)


class ChatServer(ThreadingHTTPServer):
    """`answer` turns a request into a body, or into a status, a body and headers."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answer, self.requests, self.headers = classify, [], []
        self.delay = self.busy = self.most_busy = 0
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    @property
    def keys(self):
        return {each["Authorization"] for each in self.headers}

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A client that has timed out closes its end."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append(request)
            server.headers.append(self.headers)
            server.busy += 1
            server.most_busy = max(server.most_busy, server.busy)
        time.sleep(server.delay)
        answer = server.answer(request)
        with server.lock:
            server.busy -= 1
        status, body, headers = answer if isinstance(answer, tuple) else (200, answer, {})
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
