"""A model on loopback that gives scripted replies, in both wire formats, streamed or not."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

KEY = "sk-scripted-0123456789abcdef"


@dataclass
class ToolCall:
    name: str
    arguments: str  # Sent as they are, so they need not be JSON.


@dataclass
class CutOff:
    """A reply that ends because the output limit was reached."""

    reply: object


@dataclass
class Raw:
    """Any HTTP response. The body is JSON, text, or an iterator of pieces of text; None hangs up without a word."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def call(name, /, **arguments):
    return ToolCall(name, json.dumps(arguments))


def failure(status, message="Scripted failure", *, headers=None, **fields):
    """An error response. Unless `headers` says otherwise it may be retried at once, which keeps tests quick."""
    return Raw({"error": {"message": message, **fields}}, status, {"Retry-After": "0"} if headers is None else headers)


def stream(events):
    pieces = (f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n" for event in events)
    return Raw(pieces, headers={"Content-Type": "text/event-stream"})


def text_of(request):
    """All the text in a request's messages, in either format."""
    items = request.get("messages") or request["input"]
    return "\n".join(str(item.get("content") or item.get("output") or "") for item in items)


class ScriptedModel:
    """`replies` is a list, or a function of the request. A reply is text, a call, a list of those, CutOff or Raw.

    `props` is served as llama.cpp's /props; `pages` maps any other path to its JSON, or to a function that gives it.
    """

    def __init__(self, replies=(), *, props=None, pages=None, name="scripted"):
        self.requests = []  # The bodies of completion requests.
        self.visits = []  # The path and headers of every request.
        self.name = name
        self._replies = replies if callable(replies) else iter(replies)
        self._pages = {"/v1/models": {"data": [{"id": name}]}, "/props": props} | (pages or {})
        self._ids = count(1)

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.respond = self._respond
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self.env = {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": KEY, "DOCAGENT_MODEL": self.name}
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def _respond(self, path, headers, request):
        self.visits.append((path, headers))
        if path not in ("/v1/chat/completions", "/v1/responses"):
            page = self._pages.get(path)
            page = page() if callable(page) else page
            return page if isinstance(page, Raw) else failure(404, "Not found") if page is None else Raw(page)
        self.requests.append(request)
        ended = failure(400, "The script has no more replies")
        reply = self._replies(request) if callable(self._replies) else next(self._replies, ended)
        if isinstance(reply, Raw):
            return reply
        cut_off = isinstance(reply, CutOff)
        reply = reply.reply if cut_off else reply
        parts = reply if isinstance(reply, list) else [reply]
        text = "".join(part for part in parts if isinstance(part, str))
        calls = {f"call_{next(self._ids)}": part for part in parts if isinstance(part, ToolCall)}
        usage = len(json.dumps(request)) // 4, len(repr(parts)) // 4 + 1
        body, events = (responses_reply if path.endswith("responses") else chat_reply)(text, calls, usage, cut_off)
        return stream(events) if request.get("stream") else Raw(body)


def chat_reply(text, calls, usage, cut_off=False):
    """The reply as one body, and as a stream's events."""
    finish = "length" if cut_off else "tool_calls" if calls else "stop"
    counts = {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    sent = [{"id": id_, "type": "function", "function": vars(call)} for id_, call in calls.items()]
    deltas = [{"role": "assistant"}, *({"content": half} for half in _halves(text))]
    for index, (id_, call) in enumerate(calls.items()):
        pieces = [{"id": id_, "type": "function", "function": {"name": call.name}}]
        pieces += [{"function": {"arguments": half}} for half in _halves(call.arguments)]
        deltas += [{"tool_calls": [{"index": index, **piece}]} for piece in pieces]
    events = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    events += [{"choices": [{"delta": {}, "finish_reason": finish}]}, {"choices": [], "usage": counts}, "[DONE]"]
    message = {"role": "assistant", "content": text or None, "tool_calls": sent or None}
    return {"choices": [{"message": message, "finish_reason": finish}], "usage": counts}, events


def responses_reply(text, calls, usage, cut_off=False):
    """The reply as one body, and as a stream's events."""
    output = [{"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}]
    if text:
        output.append({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
    output += [{"type": "function_call", "call_id": id_, **vars(call)} for id_, call in calls.items()]
    body = {
        "status": "incomplete" if cut_off else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if cut_off else None,
        "output": output,
        "usage": {"input_tokens": usage[0], "output_tokens": usage[1]},
    }
    events = [{"type": "response.output_item.done", "item": item} for item in output]
    return body, [*events, {"type": f"response.{body['status']}", "response": body}]


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            self._send(self.server.respond(self.path, self.headers, json.loads(sent or "null")))
        except ConnectionError:
            self.close_connection = True  # The client gave up, or was killed.

    do_GET = do_POST

    def _send(self, response):
        if (body := response.body) is None:
            return
        self.send_response(response.status)
        for name, value in ({"Content-Type": "application/json"} | response.headers).items():
            self.send_header(name, value)
        self.end_headers()
        body = json.dumps(body) if isinstance(body, dict | list) else body
        for piece in [body] if isinstance(body, str) else body:
            self.wfile.write(piece.encode())

    def log_message(self, *_):
        pass
