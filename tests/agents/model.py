"""A model on loopback. It calls the tools that it is told to, one a turn, and keeps what the agent sends."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Model:
    def __init__(self, calls=(), until=""):
        """Each call is a tool's name and its arguments. No later turn ends before the text `until` was heard."""
        self.until = until
        self._news = threading.Condition()
        self.calls = list(calls)
        self.requests = []
        self.headers = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def heard(self):
        return json.dumps(self.requests, ensure_ascii=False)

    def next_call(self, request):
        """A request with no tools is for a title or the like, and not a turn."""
        with self._news:
            self.requests.append(request)
            self._news.notify_all()
            if self.calls and request.get("tools"):
                return self.calls.pop(0)
            if self.until and request.get("tools"):
                self._news.wait_for(lambda: self.until in self.heard, timeout=20)
        return None


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.model.headers.append(self.headers)
        dialects = [events for ending, events in _DIALECTS.items() if self.path.partition("?")[0].endswith(ending)]
        if not dialects:
            self.send_error(400)
            return
        model = self.server.model
        events = dialects[0](model.next_call(request), f"call_{len(model.requests)}")
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def _anthropic(call, id):
    usage = {"input_tokens": 1, "output_tokens": 1}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "done"}
    if call:
        block = {"type": "tool_use", "id": id, "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": "mock", "content": []}
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def _gemini(call, id):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "done"}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


def _openai(call, id):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}
    if call:
        namespace, _, name = call[0].rpartition(".")
        item = {"type": "function_call", "call_id": id, "name": name, "arguments": json.dumps(call[1])}
        if namespace:
            item["namespace"] = namespace
    return [
        {"type": "response.created", "response": {"id": id}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": id}},
    ]


_DIALECTS = {"/messages": _anthropic, ":streamGenerateContent": _gemini, "/responses": _openai}
