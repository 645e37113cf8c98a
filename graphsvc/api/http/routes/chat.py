"""OpenAI's chat protocol, for front ends that speak only that. A model is a collection."""

import secrets
import time
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.sse import format_sse_event
from pydantic import BaseModel, Field

from graphsvc.answer.chat import as_markdown, chore_reply, questions_in, reply_to
from graphsvc.api.http.responses import answer, describe, encoded
from graphsvc.api.http.routes.answers import ask_collection
from graphsvc.api.http.routes.context import collection_names, service_of
from graphsvc.api.http.schemas import CollectionName
from graphsvc.api.http.streams import Events
from graphsvc.listener import Listener
from graphsvc.options.filters import Filter
from graphsvc.options.search import AskOptions
from graphsvc.results import AskResult, SearchResult
from graphsvc_core.errors import NotFoundError
from graphsvc_core.models.llm.chat import approximate_tokens

router = APIRouter(tags=["chat"])

_CHUNKS = {"schema": {"type": "string", "description": "With `stream`: chunks, and then [DONE]."}}


class Part(BaseModel):
    text: str = ""


class Message(BaseModel):
    role: str
    content: str | list[Part] | None = None

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.content) if isinstance(self.content, list) else self.content or ""


class ChatRequest(BaseModel):
    """`k`, `filter` and `context` are those of a search. OpenAI's other fields are accepted, and have no effect."""

    model: Annotated[CollectionName, Field(description="A collection.")]
    messages: Annotated[list[Message], Field(min_length=1)]
    stream: bool | None = None
    k: int = AskOptions.k
    filter: Filter | None = None
    context: int = AskOptions.context


class Choice(BaseModel):
    index: int = 0
    message: Message
    finish_reason: Literal["stop"] = "stop"


class Usage(BaseModel):
    """Approximate counts, of the question and of the reply."""

    prompt_tokens: int
    completion_tokens: int
    total_tokens: int


class ChatCompletion(BaseModel):
    id: str
    object: Literal["chat.completion"] = "chat.completion"
    created: int
    model: str
    choices: list[Choice]
    usage: Usage


class Model(BaseModel):
    id: str
    object: Literal["model"] = "model"
    created: int = 0
    owned_by: str = "graphsvc"


class ModelList(BaseModel):
    object: Literal["list"] = "list"
    data: list[Model]


@router.get("/v1/models", response_model=ModelList)
async def list_models(request: Request) -> Response:
    """The collections that the key is for."""
    names = await service_of(request).reads.run(partial(collection_names, request))
    return answer(ModelList(data=[Model(id=name) for name in names]).model_dump())


@router.get("/v1/models/{id:text}", response_model=Model)
async def get_model(request: Request, id: str) -> Response:
    """One collection that the key is for."""
    if id not in await service_of(request).reads.run(partial(collection_names, request)):
        raise NotFoundError("There is no such model. GET /v1/models lists the collections.")
    return answer(Model(id=id).model_dump())


@router.post(
    "/v1/chat/completions", response_model=ChatCompletion, responses={200: {"content": {"text/event-stream": _CHUNKS}}}
)
async def complete_chat(request: Request, body: ChatRequest) -> Response:
    """Answers the last message as a follow-up to the others, in Markdown, with the sources at the end."""
    *previous, question = questions_in([(message.role, message.text) for message in body.messages])
    head: dict[str, Any] = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": body.model}
    if (reply := chore_reply(question)) is None:
        options = AskOptions(body.k, filter=body.filter, context=body.context, previous=previous)
        asking = partial(ask_collection, request, body.model, question, options)
        if body.stream:
            return await _Chunks(head).response(asking)
        reply = reply_to(await asking(Listener()))
    elif body.stream:
        return Response(_Chunks(head).whole(reply), media_type="text/event-stream")
    asked, written = map(approximate_tokens, (question, reply))
    usage = Usage(prompt_tokens=asked, completion_tokens=written, total_tokens=asked + written)
    choice = Choice(message=Message(role="assistant", content=reply))
    return answer(ChatCompletion(**head, choices=[choice], usage=usage).model_dump())


class _Chunks(Events):
    def __init__(self, head: dict[str, Any]) -> None:
        super().__init__()
        self._head = head
        self._written = self._sent = ""
        self._is_list = False

    def passages(self, found: SearchResult) -> None:
        self._is_list = found.route == "broad"  # whose points come at the end, each with its citations
        self.send(self._chunk({"role": "assistant", "content": ""}))

    def text(self, text: str) -> None:
        if not self._is_list:
            self._written += text
            self.send(self._more(as_markdown(self._written)))

    def ending(self, outcome: AskResult | Exception) -> bytes:
        if isinstance(outcome, Exception):
            return _data(describe(outcome)[1])
        if not (reply := reply_to(outcome)).startswith(self._sent):
            reply = f"{self._sent} (withdrawn)\n\n{reply}"
        return self.whole(reply)

    def whole(self, reply: str) -> bytes:
        """Return the rest of the reply, and the stream's end."""
        return self._more(reply) + self._chunk({}, "stop") + format_sse_event(data_str="[DONE]")

    def _more(self, whole: str) -> bytes:
        more = whole[len(self._sent) :]
        self._sent = whole
        return self._chunk({"content": more})

    def _chunk(self, delta: dict[str, str], finish_reason: str | None = None) -> bytes:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return _data({**self._head, "object": "chat.completion.chunk", "choices": [choice]})


def _data(body: Any) -> bytes:
    return format_sse_event(data_str=encoded(body).decode())
