"""The groups of features. A name is `group.feature`; `None` is a value that no source gives."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeAlias

from graphsvc_core.text.tokens import STOP_WORDS, words
from graphsvc_router.clues import MAX_TOKENS
from graphsvc_router.form import Form, form_model
from graphsvc_router.frequency import LEAST_ZIPF, zipf
from graphsvc_router.tables import Table

Features: TypeAlias = dict[str, float | None]

# The tables, and their columns.
VIEWS = "views"
TRIPLES = "triples"
RATINGS = "ratings"
COLUMNS = {VIEWS: ("views",), TRIPLES: ("subject", "object"), RATINGS: ("rating",)}
UNCERTAINTY = "uncertainty"  # the one group that costs LLM calls, and so is none of `GROUPS`
_NOT_IN_HYBRID = ("popularity", "frequency")  # as in the paper's HybridFP
_CLAUSE_WORDS = ("that", "which", "who", "whom", "whose", "where", "when")


class Name(NamedTuple):
    """An entity of the collection that the question names. It `is_subject` if some passage is about it."""

    text: str
    mentions: int
    as_subject: int
    as_object: int
    is_subject: bool


@dataclass(frozen=True, slots=True)
class Corpus:
    """What a collection has for a question. The sequences after `names` follow the flat results, the best first."""

    names: Sequence[Name]
    term_shares: Sequence[float]  # for each term of the question, the share of the passages that hold it
    scores: Sequence[float] = ()
    cosines: Sequence[float] = ()
    coverages: Sequence[float] = ()  # the share of the question's terms that each holds, the rare ones counting more
    lengths: Sequence[float] = ()
    joint_coverage: float = 0
    leads: Sequence[float] = ()  # the scores of other passages, which are about a name in the best results
    missed: int = 0  # the names of the question whose own passage is not among the results
    held_words: Sequence[str] = ()  # those of the question that some passage has
    cross_scores: Sequence[float] = ()


@dataclass(frozen=True)
class Sources:
    question: str
    corpus: Corpus | None = None
    tables: Mapping[str, Table] = field(default_factory=dict)

    @cached_property
    def words(self) -> list[str]:
        return words(self.question)[:MAX_TOKENS]

    @cached_property
    def form(self) -> Form:
        return form_model().classify(self.question)

    @property
    def names(self) -> Sequence[Name]:
        return self.corpus.names if self.corpus else ()

    def column(self, table: str, column: int = 0) -> list[float]:
        """For the names of the question that the table has."""
        values = self.tables[table].named_in(self.words)[:, column].tolist() if table in self.tables else []
        return [value for value in values if not math.isnan(value)]


def features_of(sources: Sources, without: Collection[str] = ()) -> Features:
    """The same whatever the question's case, and with or without a question mark."""
    features: Features = {}
    for group in GROUPS:
        if group not in without:
            features |= _group(sources, group)
    return features


def hybrid(features: Features, uncertainty: Features) -> Features:
    """What a decision learns from that has the reader's uncertainty too."""
    kept = {name: value for name, value in features.items() if group_of(name) not in _NOT_IN_HYBRID}
    return kept | in_group(UNCERTAINTY, uncertainty)


def in_group(group: str, found: Features) -> Features:
    return {f"{group}.{name}": None if value is None else round(value, 4) for name, value in found.items()}


def _group(sources: Sources, group: str) -> Features:
    return in_group(group, _GROUPS[group](sources))


def group_of(feature: str) -> str:
    return feature.partition(".")[0]


def _graph(sources: Sources) -> Features:
    corpus = sources.corpus
    names = sources.names
    found: Features = {
        "names": len(names) if corpus else None,
        "subjects": sum(name.is_subject for name in names) if corpus else None,
        "missed": corpus.missed if corpus else None,
        "leads": _log(len(corpus.leads)) if corpus else None,
        "best_lead": max(corpus.leads, default=0) if corpus else None,
        **_spread("as_subject", (_log(name.as_subject) for name in names)),
        **_spread("as_object", (_log(name.as_object) for name in names)),
    }
    for at, column in enumerate(COLUMNS[TRIPLES] if TRIPLES in sources.tables else ()):
        found |= _spread(f"table_{column}", map(_log, sources.column(TRIPLES, at)))
    return found


def _popularity(sources: Sources) -> Features:
    views = _spread("views", map(_log, sources.column(VIEWS))) if VIEWS in sources.tables else {}
    return _spread("mentions", (_log(name.mentions) for name in sources.names)) | views


def _frequency(sources: Sources) -> Features:
    content = [zipf(word) for word in sources.words if word not in STOP_WORDS and word.isalpha()]
    shares = [math.log10(share) for share in sources.corpus.term_shares if share] if sources.corpus else []
    return {
        **_spread("name", (min(map(zipf, words(name.text)), default=LEAST_ZIPF) for name in sources.names)),
        **_spread("word", content),
        "rare_words": content.count(LEAST_ZIPF),
        **_spread("corpus_term", shares),
    }


def _knowledgability(sources: Sources) -> Features:
    return _spread("rating", sources.column(RATINGS))


def _type(sources: Sources) -> Features:
    return dict(sources.form[0])


def _complexity(sources: Sources) -> Features:
    said = sources.words
    return {
        "multi_hop": sources.form[1],
        "words": _log(len(said)),
        "clauses": sum(word in _CLAUSE_WORDS for word in said[1:]),
        "articles": said.count("the"),
        "pauses": sum(map(sources.question.count, ",;:")),
    }


def _context(sources: Sources) -> Features:
    corpus = sources.corpus or Corpus((), ())
    first, second = (*corpus.scores, None, None)[:2]
    return {
        **_spread("cosine", corpus.cosines),
        **(_spread("cross_encoder", corpus.cross_scores) if corpus.cross_scores else {}),
        "best_score": first,
        "best_cosine": corpus.cosines[0] if corpus.cosines else None,
        "margin": None if first is None or second is None else first - second,
        "best_coverage": corpus.coverages[0] if corpus.coverages else None,
        "further_coverage": corpus.joint_coverage - corpus.coverages[0] if corpus.coverages else None,
        "length": _log(sum(corpus.lengths)) if corpus.lengths else None,
    }


def _spread(name: str, values: Iterable[float]) -> Features:
    known = list(values)
    figures = (min(known), sum(known) / len(known), max(known)) if known else (None, None, None)
    return dict(zip((f"{name}_min", f"{name}_mean", f"{name}_max"), figures, strict=True))


def _log(count: float) -> float:
    return math.log10(1 + count)


_GROUPS: dict[str, Callable[[Sources], Features]] = {
    "graph": _graph,
    "popularity": _popularity,
    "frequency": _frequency,
    "knowledgability": _knowledgability,
    "type": _type,
    "complexity": _complexity,
    "context": _context,
}
GROUPS = tuple(_GROUPS)
