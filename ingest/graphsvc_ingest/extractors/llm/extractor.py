"""The `llm` extractor. The parser reads a passage first, and the LLM adds the facts and the types that it missed."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

from graphsvc_core.entity_types import TYPES
from graphsvc_core.errors import BudgetSpentError, GraphsvcError, ReplyError
from graphsvc_core.models.llm.calls import Llm
from graphsvc_core.models.llm.chat import Request, approximate_tokens
from graphsvc_core.models.llm.replies import reply_field
from graphsvc_core.schema import Schema
from graphsvc_core.text.keys import name_key
from graphsvc_core.text.sentences import Sentences
from graphsvc_ingest.extractors.llm.checking import Checker
from graphsvc_ingest.extractors.llm.prompts import Window, request_for
from graphsvc_ingest.extractors.protocol import Extractor, Findings, Name, Triple, failed_extraction
from graphsvc_ingest.passages import cut_passages

UNAFFORDED = "the budget did not cover it"  # the failure of a passage that only the parser has read

WINDOW_WORDS = 130  # given more, models lose facts and invent others
_MOST_NAMES = 24  # that a request lists
# What a reply is expected to take. Only the estimate of a job's cost uses these, which are of SmolLM2-1.7B.
_FACT_TOKENS = 26
_TYPE_TOKENS = 6


class Part(NamedTuple):
    """A window of a passage, with the parser's names in it."""

    window: Window
    names: list[Name]


class Call(NamedTuple):
    """A request that would be made, with the tokens that are expected back."""

    request: Request
    reply_tokens: float


class LlmExtractor:
    """A passage's `context` is JSON with its document's title, its section's heading and its speaker."""

    def __init__(self, llm: Llm, parser: Extractor, schema: Schema) -> None:
        self._llm = llm
        self._parser = parser
        self._schema = schema

    def start(self, context: str, text: str, *, is_afforded: bool = True) -> Callable[[], Findings]:
        """If it is not afforded, only replies that are cached are used."""
        setting = json.loads(context)
        # Not on the LLM's threads: they are left running when a job stops, and would crash in the parser's C code.
        found = self._parsed(setting["title"], text)
        return self._llm.submit(lambda: self._extract(setting, text, found, is_afforded)).result

    def plan(self, context: str, text: str) -> tuple[list[Call | None], float]:
        """Return each call that `start` would make, or `None` if it is cached; and the facts that they may add."""
        setting = json.loads(context)
        found = self._parsed(setting["title"], text)
        calls: list[Call | None] = []
        worth = 0.0
        for window, names in self._parts(setting, text, found):
            request = request_for(window, self._schema)
            tokens = _FACT_TOKENS * window.most_facts
            tokens += sum(approximate_tokens(name) + _TYPE_TOKENS for name in window.untyped)
            calls.append(Call(request, tokens) if self._llm.cached(request, _facts_and_types) is None else None)
            joined = {end.text for triple in found.triples for end in (triple.subject, triple.object)}
            worth += sum(0.3 if name in joined else 1 for name in {own.text for own in names if own.kind == "name"})
        return calls, worth

    def _parsed(self, title: str, text: str) -> Findings:
        try:
            return self._parser.extract(title, text)
        except GraphsvcError:
            raise
        except Exception as error:
            return failed_extraction(error)

    def _extract(self, setting: dict[str, str], text: str, found: Findings, is_afforded: bool) -> Findings:
        added: list[Triple] = []
        types: dict[str, Any] = {}
        failure = found.failure
        for window, names in self._parts(setting, text, found):
            request = request_for(window, self._schema)
            if not is_afforded and self._llm.cached(request, _facts_and_types) is None:
                failure = failure or UNAFFORDED
                continue
            try:
                facts, said = self._llm.ask(request, _facts_and_types)
            except BudgetSpentError:
                failure = failure or UNAFFORDED
            except ReplyError as error:
                failure = str(error)
            else:
                checked = list(map(Checker(window.sentences, names, setting["title"]).checked, facts))
                self._llm.count(dropped_triples=checked.count(None))
                added += filter(None, checked)
                types |= {name: said.get(name) for name in window.untyped}
        return self._joined(found, added, types)._replace(failure=failure)

    def _parts(self, setting: dict[str, str], text: str, found: Findings) -> Iterator[Part]:
        """Yield the windows that have something to relate or to type.

        A request has the title only where it has no heading. Text that many documents repeat under the same heading is
        then the same request, and is paid for once.
        """
        shown = {"heading": setting["heading"] or setting["title"], "speaker": setting["speaker"]}
        every = dict.fromkeys([*found.names, *(end for own in found.triples for end in (own.subject, own.object))])
        for start, end in cut_passages(text, WINDOW_WORDS):
            names = sorted((own for own in every if start <= own.start < end), key=lambda own: own.start)
            proper = list({own.text: own for own in names if own.kind == "name"}.values())[:_MOST_NAMES]
            untyped = [own.text for own in proper if self._schema.own_types or not own.type]
            has_pair = len(proper) + any(own.kind == "pronoun" for own in names) > 1
            if has_pair or (untyped and self._schema.own_types):
                piece = text[start:end]
                bounds = pairwise([*Sentences(piece).starts, len(piece)])
                sentences = [" ".join(piece[first:last].split()) for first, last in bounds]
                listed = [own.text for own in proper]
                window = Window({key: own for key, own in shown.items() if own}, sentences, listed, untyped)
                yield Part(window, [own for own in names if own.kind != "pronoun"])

    def _joined(self, found: Findings, added: list[Triple], types: dict[str, Any]) -> Findings:
        """The parser's facts and types stand. The model's fact is added unless its two ends are joined already."""

        def typed(name: Name) -> Name:
            said = types.get(name.text) if name.kind == "name" else None
            if said in self._schema.own_types:
                return name._replace(label=said)
            return name._replace(type=said) if not name.type and said in TYPES and said != "other" else name

        triples = list(found.triples)
        pairs = set(map(_pair, triples))
        for triple in added:
            if _pair(triple) not in pairs:
                pairs.add(_pair(triple))
                triples.append(triple)
        retyped = (Triple(typed(subject), predicate, typed(object)) for subject, predicate, object in triples)
        return Findings(tuple(map(typed, found.names)), tuple(retyped))


def _pair(triple: Triple) -> frozenset[str]:
    return frozenset((name_key(triple.subject.text), name_key(triple.object.text)))


def _facts_and_types(reply: str) -> tuple[list[Any], dict[str, Any]]:
    facts = reply_field(reply, key="facts", kind=list)
    with suppress(ReplyError):
        return facts, reply_field(reply, key="types", kind=dict)
    return facts, {}
