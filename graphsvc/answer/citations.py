"""Which of the passages that a reader was shown its answer rests on, and whether they support it."""

from itertools import pairwise
from typing import NamedTuple

import regex

from graphsvc.answer.context import Context, chain_of
from graphsvc.answer.readers.protocol import Reading, Source
from graphsvc.results import Hit, Notice
from graphsvc_core.text.sentences import sentence_starts
from graphsvc_core.text.tokens import placed_words, terms, words

_MARK = regex.compile(r"\s*\[\d+\]")  # one that is part of a sentence, as in "According to [2]", claims no number
_VERDICTS = (["yes"], ["no"])
_LEAST_SHARE = 0.5  # of a sentence's own terms, which its passages must have. It may put the rest in its own words


class Support(NamedTuple):
    """The ids of the passages that an answer rests on, and what a user should know. With no ids, it is no answer."""

    citations: list[str]
    notices: list[Notice]


def support_of(reading: Reading, context: Context) -> Support:
    """Check each sentence against the passages that the reader cited, and failing that against the others."""
    if reading.answer is None or not context.shown:
        return Support([], [])
    sources = {source.number: source for source in context.task.sources}
    shown = dict(zip(sources, context.shown, strict=True))
    notices = []
    if invented := [number for number in reading.cited or () if number not in shown]:
        message = f"The reader cited {invented[:10]}, which it was not shown. That was dropped: check the answer."
        notices.append(Notice(code="invented_citation", message=message))
    cited = [number for number in reading.cited or () if number in shown]
    claims = _claims(_MARK.sub("", reading.answer), context.task.question)
    if words(reading.answer)[:1] in _VERDICTS and not claims:
        return Support(_ids([shown[number] for number in cited] or _of_each_entity(context)), notices)

    hits = [shown[number] for number in cited]
    lacking = []
    for claim in claims:
        if claim.is_held_by([sources[number] for number in cited]):
            continue
        best = max(sources.values(), key=lambda source: claim.share_in([source]))
        chain = chain_of(shown[best.number], context.shown)
        if claim.is_held_by([source for source in sources.values() if shown[source.number] in chain]):
            hits = [*hits, *chain] if len(claims) > 1 else chain
        else:
            lacking.append(claim)
    if len(lacking) == len(claims):
        message = "The reader's answer is in no passage that it was shown, so it was withheld."
        return Support([], [*notices, Notice(code="unsupported", message=message)])
    if lacking:
        notices.append(Notice(code="unsupported", message=f"No passage supports: {lacking[0].text[:200]}"))
    elif reading.cited is not None and not cited:
        notices.append(Notice(code="uncited", message="The reader cited no passage, so those that fit were taken."))
    return Support(_ids(hits), notices)


class _Claim(NamedTuple):
    """A sentence of an answer, with the terms that it adds to the question. Its names and numbers are `exact`."""

    text: str
    terms: set[str]
    exact: set[str]

    def share_in(self, sources: list[Source]) -> float:
        """Return the share of its terms that the passages have; and more than 1 if one has its very words."""
        texts = [words(f"{source.title}\n{source.text}") for source in sources]
        if any(f" {' '.join(words(self.text))} " in f" {' '.join(text)} " for text in texts):
            return 2
        held = set().union(*map(terms, texts))
        return len(self.terms & held) / len(self.terms) if self.terms and self.exact <= held else 0

    def is_held_by(self, sources: list[Source]) -> bool:
        return self.share_in(sources) >= _LEAST_SHARE


def _claims(answer: str, question: str) -> list[_Claim]:
    """Return the sentences that claim something. One that only repeats the question does not, unless it is a choice."""
    asked = set(terms(words(question)))
    claims = []
    for start, end in pairwise([0, *sentence_starts(answer), len(answer)]):
        text = answer[start:end].strip()
        written = words(text)
        said = set(terms(written[1:] if written[:1] in _VERDICTS else written))
        is_echo = text.endswith("?") or (said == asked and "or" not in words(question))
        if is_echo or (written[:1] in _VERDICTS and said <= asked):
            continue
        marked = [
            word for word, first, _ in placed_words(text) if text[first].isdigit() or (first and text[first].isupper())
        ]
        claims.append(_Claim(text, (said - asked) or said, set(terms(marked)) - asked))
    return claims


def _of_each_entity(context: Context) -> list[Hit]:
    """No passage holds a yes or a no: those rest on the first passage for each entity of the question."""
    linked = [hit for hit in context.shown if hit.path and hit.path[0].kind == "entity"]
    firsts = {hit.path[0].id: hit.passage_id for hit in reversed(linked)}
    return [hit for hit in linked if hit.passage_id in firsts.values()] or context.shown[:1]


def _ids(hits: list[Hit]) -> list[str]:
    return list(dict.fromkeys(hit.passage_id for hit in hits))
