"""A scripted OpenAI-compatible server on loopback, for faults and protocol."""

import json
import math
import re
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple

NAME = re.compile(r"[A-Z]\w+(?: [A-Z]\w+)*")
OMAN = {"id": "oman", "title": "Oman", "text": "Oman is a country with a capital."}  # what `half_knowing` answers from


class Call(NamedTuple):
    body: dict
    headers: dict

    @property
    def message(self):
        """An extractor's message is JSON. A reader's is read into the same form."""
        content = self.body["messages"][-1]["content"]
        if content.startswith("{"):
            return json.loads(content)
        message = {}
        for part in re.split(r"\n\n(?=\S)", content):
            if passage := re.match(r"\[(\d+)\] (.*)\n ", part):
                text = part[passage.end() :].replace("\n ", "\n")
                message.setdefault("passages", []).append(
                    {"number": int(passage[1]), "title": passage[2], "text": text}
                )
            elif part.startswith("Note: "):
                message.setdefault("notes", []).append(part.removeprefix("Note: "))
            else:
                message["question"] = part.removeprefix("Question: ")
        return message

    @property
    def is_reasoning(self):
        return "Do not answer yet" in self.body["messages"][0]["content"]

    @property
    def passages(self):
        """The number of each passage that a reader was shown, by its title."""
        return {passage["title"]: passage["number"] for passage in self.message.get("passages", ())}

    @property
    def text(self):
        return " ".join(self.message.get("sentences", {}).values()) or self.message.get("text", "")


def completion(content, finish_reason="stop"):
    text = content if content is None or isinstance(content, str) else json.dumps(content)
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    return 200, {}, {"choices": [choice], "usage": {"prompt_tokens": 300, "completion_tokens": 20}}


def streamed(*pieces, finish_reason="stop"):
    """A piece that is a function is called in its turn, as to wait. With no `finish_reason` the stream breaks off."""

    def events():
        for piece in pieces:
            if callable(piece):
                piece()
            else:
                yield json.dumps({"choices": [{"delta": {"content": piece}}]})
        if finish_reason:
            yield from (json.dumps({"choices": [{"delta": {}, "finish_reason": finish_reason}]}), "[DONE]")

    return 200, {"Content-Type": "text/event-stream", "Connection": "close"}, events()


def refusal(status, message, headers=None, code=None):
    return status, headers or {}, {"error": {"message": message, "code": code}}


def sensible(call):
    """Relates the first two names by the words between them, and summarises by quoting."""
    first = NAME.search(call.text)
    second = first and NAME.search(call.text, first.end())
    facts = [stated(first[0], call.text[first.end() : second.start()].strip(), second[0])] if second else []
    summary = f"Overview of {len(call.message.get('summaries', ()))} parts: {call.text[:40]}"
    return completion({"entities": NAME.findall(call.text), "facts": facts, "summary": summary})


def stated(subject, predicate, object, sentence=1):
    return {"sentence": sentence, "subject": subject, "predicate": predicate, "object": object}


def scored(*pieces):
    """A completion in which each token had one rival, which took the rest."""
    status, headers, body = completion("".join(text for text, _ in pieces))
    tokens = [
        {"token": text, "logprob": math.log(chance), "top_logprobs": [{"token": text, "logprob": math.log(chance)}]}
        for text, chance in pieces
    ]
    body["choices"][0]["logprobs"] = {"content": tokens}
    return status, headers, body


def half_knowing(known):
    """A model that is sure of the questions that are `known`, and guesses anew at each other one."""
    guesses = count()

    def script(call):
        if call.passages:
            return completion(f"Oman [{call.passages.get('Oman', 1)}]")
        text, chance = ("Oman", 0.99) if call.message["question"] in known else (f"Land {next(guesses)}", 0.3)
        return scored((text, chance)) if call.body.get("logprobs") else completion(text)

    return script


class ChatServer(ThreadingHTTPServer):
    """`script` turns a call into a status, headers and a body; or into `None`, to drop the connection."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = sensible
        self.calls = []
        self.ended = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def hang(self, call):
        self.ended.wait()

    def handle_error(self, request, client_address):
        """A client that hangs up is part of several scenarios."""

    def __exit__(self, *exception):
        self.ended.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        call = Call(json.loads(self.rfile.read(int(headers["content-length"]))), headers)
        self.server.calls.append(call)
        answer = self.server.script(call) if self.path == "/v1/chat/completions" else refusal(404, "no such route")
        if answer is None:
            self.close_connection = True
            return
        status, extra, body = answer
        if isinstance(body, Iterator):
            parts = (f"data: {event}\n\n".encode() for event in body)
        else:
            parts = [json.dumps(body).encode()]
            extra = {"Content-Type": "application/json", "Content-Length": len(parts[0]), **extra}
        self.send_response(status)
        for name, value in extra.items():
            self.send_header(name, str(value))
        self.end_headers()
        for part in parts:
            self.wfile.write(part)

    def log_message(self, *arguments):
        pass
