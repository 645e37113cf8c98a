"""The `llm` extractor: open information extraction, a few sentences at a time."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from graphsvc_core.errors import ReplyError
from graphsvc_core.models.llm.calls import Llm
from graphsvc_core.models.llm.chat import Request, approximate_tokens
from graphsvc_core.models.llm.replies import reply_field
from graphsvc_ingest.extractors.capitals import find_names
from graphsvc_ingest.extractors.llm.prompts import entities_request, one_call_request, triples_request
from graphsvc_ingest.extractors.protocol import Findings
from graphsvc_ingest.extractors.statements import Statements, Support, to_findings
from graphsvc_ingest.extractors.tagging.tagger import load_tagger
from graphsvc_ingest.passages import cut_passages

WINDOW_WORDS = 100  # given more, models lose triples and invent others
# A rough guess at the reply tokens for each token of text. Only the estimate of a job's cost uses it.
_ENTITY_TOKENS = 0.5
_TRIPLE_TOKENS = 1.5

_entities = partial(reply_field, key="entities", kind=list)
_triples = partial(reply_field, key="triples", kind=list)


class LlmExtractor:
    def __init__(self, llm: Llm) -> None:
        self._llm = llm
        self._one_call = llm.settings.llm_calls == 1

    def start(self, title: str, text: str) -> Callable[[], Findings]:
        tagger = load_tagger(self._llm.settings.models)  # before any call is paid for
        support = Support(title, text)
        futures = [self._llm.submit(partial(self._read, title, window, support)) for window in _windows(text)]

        def finish() -> Findings:
            found = []
            failure = None
            for future in futures:
                try:
                    found.append(future.result())
                except ReplyError as error:
                    failure = str(error)
            return tagger.tagged(text, to_findings(text, found))._replace(failure=failure)

        return finish

    def plan(self, title: str, text: str) -> Iterator[tuple[Request, float] | None]:
        """Each call that `start` would make, with the tokens expected back; `None` for one that is cached."""
        for window in _windows(text):
            tokens = approximate_tokens(window)
            if self._one_call:
                yield self._planned(
                    one_call_request(title, window), _triples, (_ENTITY_TOKENS + _TRIPLE_TOKENS) * tokens
                )
                continue
            first = entities_request(title, window)
            yield self._planned(first, _entities, _ENTITY_TOKENS * tokens)
            known = self._llm.cached(first, _entities)
            hints = Statements()
            hints.add(
                [title, *(name.text for name in find_names(window))] if known is None else known,
                [],
                Support(title, text),
            )
            yield self._planned(triples_request(title, window, _distinct(hints)), _triples, _TRIPLE_TOKENS * tokens)

    def _planned(self, request: Request, parse: Callable[[str], Any], output: float) -> tuple[Request, float] | None:
        return (request, output) if self._llm.cached(request, parse) is None else None

    def _read(self, title: str, window: str, support: Support) -> Statements:
        found = Statements()
        if self._one_call:
            found.add(*self._llm.ask(one_call_request(title, window), _both), support)
        else:
            found.add(self._llm.ask(entities_request(title, window), _entities), [], support)
            found.add([], self._llm.ask(triples_request(title, window, _distinct(found)), _triples), support)
        self._llm.count(dropped_entities=found.dropped_entities, dropped_triples=found.dropped_triples)
        return found


def _windows(text: str) -> list[str]:
    return [text[start:end] for start, end in cut_passages(text, WINDOW_WORDS)]


def _distinct(found: Statements) -> list[str]:
    return list(dict.fromkeys(found.entities))


def _both(reply: str) -> tuple[list[Any], list[Any]]:
    triples = _triples(reply)
    with suppress(ReplyError):
        return _entities(reply), triples
    return [], triples
