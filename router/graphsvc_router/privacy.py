"""Whether a question is about something that the collection knows and the world does not.

No trained model can tell: its examples are public. So this is a rule, and it errs towards retrieving.
"""

from graphsvc_core.text.tokens import words
from graphsvc_router.features import RATINGS, VIEWS, Name, Sources
from graphsvc_router.frequency import zipf

_KNOWN_RATING = 50  # of 100
_KNOWN_VIEWS = 10_000
_HOUSEHOLD_ZIPF = 4.3  # "Spain", "Google", "Einstein" and above
_RARE_ZIPF = 3.5  # below it a word may be part of a name, as a surname alone is
_OWN_WORDS = frozenset(("we", "our", "ours", "my"))
_COVERED = 0.5  # of the question's terms, by one passage


def private_matter(sources: Sources) -> str | None:
    """Why the reader must not answer from its own knowledge; `None` if it may."""
    if not _OWN_WORDS.isdisjoint(sources.words):
        return "it is about the asker"
    if sources.corpus is None:
        return None
    verdicts = [_is_vouched_for(name, sources) for name in sources.names]
    for name, verdict in zip(sources.names, verdicts, strict=True):
        if not (_is_household(name) if verdict is None else verdict):
            return f"the collection knows {name.text} and the world may not"
    known = {word for name in sources.names for word in words(name.text)}
    for word in sources.corpus.held_words:
        if word.isalpha() and word not in known and zipf(word) < _RARE_ZIPF:
            return f"the collection knows {word!r} and the world may not"
    if max(sources.corpus.coverages, default=0) >= _COVERED and not (verdicts and all(verdicts)):
        return "a passage of the collection matches it"
    return None


def _is_vouched_for(name: Name, sources: Sources) -> bool | None:
    for table, least in ((RATINGS, _KNOWN_RATING), (VIEWS, _KNOWN_VIEWS)):
        if table in sources.tables and (value := sources.tables[table].value_of(name.text)) is not None:
            return value >= least
    return None


def _is_household(name: Name) -> bool:
    """Common words say nothing of a longer name, such as Winter Heron; nor of a project that is called Mercury."""
    parts = words(name.text)
    return len(parts) == 1 and zipf(parts[0]) >= _HOUSEHOLD_ZIPF and not name.is_subject
