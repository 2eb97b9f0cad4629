"""A model server on loopback that speaks Anthropic's and OpenAI's protocols, and fails on cue.

    with ModelServer({"hit": False}) as server:
        server.script(Failure(529), Completion("", stop="refusal"))
        run(..., env=server.env)

A reply is a dict (sent as the model's JSON), a string (its text), a Completion, a Failure, a Raw
body, HANG_UP, or a function from the Call to one of those.
"""

import json
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

API_KEY = "sk-test-not-a-real-key"
HANG_UP = object()

_OPENAI_STOPS = {"end_turn": "stop", "max_tokens": "length", "refusal": "content_filter"}


@dataclass
class Completion:
    content: dict | str
    stop: str = "end_turn"  # In Anthropic's words, which are translated on OpenAI's route.
    input_tokens: int = 200
    output_tokens: int = 40
    cache_read_tokens: int = 0

    @property
    def text(self):
        return self.content if isinstance(self.content, str) else json.dumps(self.content)


@dataclass
class Failure:
    status: int
    message: str = "scripted failure"
    headers: dict = field(default_factory=lambda: {"retry-after": "0"})  # Tests need not wait.

    @property
    def body(self):
        return {"type": "error", "error": {"type": "api_error", "message": self.message}}


@dataclass
class Raw:
    """A successful response whose body is not the protocol's."""

    body: str


@dataclass
class Call:
    protocol: str  # "anthropic" or "openai"
    body: dict
    headers: dict

    @property
    def model(self):
        return self.body["model"]

    @property
    def system(self):
        if self.protocol == "openai":
            return self.body["messages"][0]["content"]
        return "".join(block["text"] for block in self.body["system"])

    @property
    def user(self):
        return self.body["messages"][-1]["content"]


class ModelServer:
    def __init__(self, reply=None):
        self.reply = Failure(400, "no reply was scripted") if reply is None else reply
        self.calls = []
        self.batches = {}  # The calls of each batch, by custom id.
        self.batch_failure = None  # A Failure for every request to the batch routes.
        self.most_at_once = 0
        self.closing = threading.Event()  # A reply that waits for this is a server that hangs.
        self._results = {}
        self._script = deque()
        self._active = 0
        self._lock = threading.Lock()
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.models = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self.env = {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": API_KEY,
            "OPENAI_BASE_URL": f"{self.url}/v1",
        }

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    def script(self, *replies):
        """Give these replies to the next calls, in order, and then go back to `reply`."""
        self._script.extend(replies)

    def finish_batches(self):
        for batch_id, calls in self.batches.items():
            if batch_id not in self._results:
                self._results[batch_id] = [
                    {"custom_id": key, "result": _batch_result(self._reply_to(call), call)}
                    for key, call in reversed(calls.items())  # Results come in any order.
                ]

    def _reply_to(self, call):
        with self._lock:
            reply = self._script.popleft() if self._script else self.reply
        reply = reply(call) if callable(reply) else reply
        return Completion(reply) if isinstance(reply, dict | str) else reply

    def _complete(self, call):
        with self._lock:
            self.calls.append(call)
            self._active += 1
            self.most_at_once = max(self.most_at_once, self._active)
        try:
            reply = self._reply_to(call)
        finally:
            with self._lock:
                self._active -= 1
        if not isinstance(reply, Completion):
            return reply
        return _openai_body(reply) if call.protocol == "openai" else _anthropic_body(reply, call)

    def _batch(self, batch_id):
        if batch_id not in self.batches:
            return Failure(404, "no such batch")
        ended = batch_id in self._results
        return {
            "id": batch_id,
            "type": "message_batch",
            "processing_status": "ended" if ended else "in_progress",
            "results_url": f"{self.url}/v1/messages/batches/{batch_id}/results" if ended else None,
        }

    def respond(self, path, body, headers):
        if "/batches" in path and self.batch_failure:
            return self.batch_failure
        match path.partition("?")[0].strip("/").split("/"):
            case ["v1", "messages"]:
                return self._complete(Call("anthropic", body, headers))
            case ["v1", "chat", "completions"]:
                return self._complete(Call("openai", body, headers))
            case ["v1", "messages", "batches"]:
                batch_id = f"msgbatch_{len(self.batches) + 1}"
                self.batches[batch_id] = {
                    each["custom_id"]: Call("anthropic", each["params"], headers)
                    for each in body["requests"]
                }
                return self._batch(batch_id)
            case ["v1", "messages", "batches", batch_id]:
                return self._batch(batch_id)
            case ["v1", "messages", "batches", batch_id, "results"]:
                return Raw("".join(json.dumps(each) + "\n" for each in self._results[batch_id]))
        return Failure(404, "no such route")


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        sent = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.models.respond(self.path, json.loads(sent or "{}"), headers)
        if response is HANG_UP:
            return
        failed = isinstance(response, Failure)
        body = response if isinstance(response, dict) else response.body
        payload = (body if isinstance(body, str) else json.dumps(body)).encode()
        try:
            self.send_response(response.status if failed else 200)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(payload)))
            for name, value in response.headers.items() if failed else ():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(payload)
        except ConnectionError:
            return  # The client gave up waiting.

    do_GET = do_POST = serve  # noqa: N815

    def log_message(self, *_):
        pass


def _anthropic_body(reply, call):
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": call.model,
        "content": [
            {"type": "thinking", "thinking": "Let me read it.", "signature": "c2ln"},
            {"type": "text", "text": reply.text},
        ],
        "stop_reason": reply.stop,
        "usage": {
            "input_tokens": reply.input_tokens,
            "output_tokens": reply.output_tokens,
            "cache_read_input_tokens": reply.cache_read_tokens,
        },
    }


def _openai_body(reply):
    message = {"role": "assistant", "content": reply.text}
    return {
        "object": "chat.completion",
        "choices": [
            {"message": message, "finish_reason": _OPENAI_STOPS.get(reply.stop, reply.stop)}
        ],
        "usage": {"prompt_tokens": reply.input_tokens, "completion_tokens": reply.output_tokens},
    }


def _batch_result(reply, call):
    if isinstance(reply, Completion):
        return {"type": "succeeded", "message": _anthropic_body(reply, call)}
    if isinstance(reply, Failure):
        return {"type": "errored", "error": reply.body}
    return {"type": "expired"}
