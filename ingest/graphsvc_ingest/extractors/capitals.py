"""Finding names by rule: runs of capitalised words, and short set-off runs of scripts that have no capitals."""

from collections.abc import Iterator

import regex

from graphsvc_core.text.sentences import is_abbreviation
from graphsvc_core.text.tokens import LETTER, STOP_WORDS
from graphsvc_ingest.extractors.protocol import Name

MAX_NAME_WORDS = 12  # a longer run is a heading in capitals, not a name

_WORD = regex.compile(rf"(?:(?<!\S)\.(?=\p{{Lu}}))?{LETTER}+(?:['’.&\-/]{LETTER}+)*(?:[+\#]+(?!{LETTER}))?|&", regex.V1)
_CAPITALISED = regex.compile(r"(?:\.|\p{Ll}{1,2}['’\-]?|\d+)?[\p{Lu}\p{Lt}]")
_POSSESSIVE = regex.compile(r"['’](?:s|m|ve|ll|d|re)$")
_JOINS = regex.compile(r"[ \u00a0]{1,2}|- ")
_OPENS_SENTENCE = regex.compile(r"""(?r)(?:^|[.!?:\n•|"“])[\s"“‘'(\[*_#>\-–—]*$""")
_VERB_OR_ADVERB = regex.compile(r"\p{L}{3,}(?:ed|ing|ly)$")
# Each run of uncased letters, with the spaces between its words.
_UNCASED = regex.compile(r"\p{Lo}[\p{Lo}\p{M}ー·]*(?: \p{Lo}[\p{Lo}\p{M}ー·]*)*")
_CLAUSE = regex.compile(
    r"[，。！？；：《》（）\d]|다\b|\p{Hangul} \p{Hangul}"
)  # a piece of running text, however short
_MAX_UNSPACED = 8
_MAX_UNCASED_WORDS = 3

PARTICLES = frozenset("of the de del della der den di da du la le van von zu al el bin ibn y & upon".split())  # noqa: SIM905
_HONORIFICS = frozenset({"Mr", "Mrs", "Ms", "Dr", "Prof", "Sir"})
CALENDAR = frozenset(
    """january february march april may june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday""".split()  # noqa: SIM905
)
# Words that get a capital only because they open a sentence.
_OPENERS = STOP_WORDS | frozenset(
    """i according across against all along although among another around because besides between born built despite
    during each early even every few finally following here however instead just known last later let like many
    meanwhile more most much near neither next now once one only other others over prior see several since some still
    though three through throughout thus today together two under unlike until upon well whether within without
    written yes yet""".split()  # noqa: SIM905
)


def find_names(text: str) -> list[Name]:
    """Names in order of position; they do not overlap."""
    tokens = list(_WORD.finditer(text))
    lower_case = {token[0] for token in tokens if token[0].islower()}
    names = [name for run in _runs(text, tokens) if (name := _trim(text, run, lower_case))]
    for run in _UNCASED.finditer(text):
        count = run[0].count(" ") + 1
        short = 1 < len(run[0]) <= _MAX_UNSPACED * count and count <= _MAX_UNCASED_WORDS
        if short and not _CLAUSE.search(text[max(run.start() - 1, 0) : run.end() + 1]):
            names.append(Name(run[0], "name", *run.span()))
    return sorted(names, key=lambda name: name.start)


def opens_sentence(text: str, offset: int) -> bool:
    return bool(_OPENS_SENTENCE.search(text, 0, offset))


def _runs(text: str, tokens: list[regex.Match[str]]) -> Iterator[list[regex.Match[str]]]:
    run: list[regex.Match[str]] = []
    for token in tokens:
        word = token[0]
        if run:
            last = run[-1][0]
            gap = text[run[-1].end() : token.start()]
            after_initial = gap == ". " and is_abbreviation(last) and word.lower() not in STOP_WORDS - {"a", "s", "t"}
            joined = (_JOINS.fullmatch(gap) or after_initial) and not _POSSESSIVE.search(last)
            numbered = word.isdigit() and len(word) < 4 and last not in PARTICLES
            # "Bank of the West" and "Alfred the Great", but not "gave Ada King the Nobel Prize"
            particle = word in PARTICLES and (word != "the" or last in PARTICLES or len(run) == 1)
            if joined and (_CAPITALISED.match(word) or numbered or particle):
                run.append(token)
                continue
            yield run
        run = [token] if _CAPITALISED.match(word) else []
    if run:
        yield run


def _trim(text: str, run: list[regex.Match[str]], lower_case: set[str]) -> Name | None:
    """The name in a run of words, without what only the start of a sentence capitalised."""
    initial = opens_sentence(text, run[0].start())
    first = _POSSESSIVE.sub("", run[0][0])
    is_opener = first.lower() in _OPENERS and not (first.isupper() and len(first) > 1)
    if initial and is_opener and first != "The" and not (len(first) == 1 and text.startswith(".", run[0].end())):
        run = run[1:]
        initial = False
    while run and (run[0][0] in PARTICLES or run[0][0] in _HONORIFICS or run[0][0].isdigit()):
        run = run[1:]
    while run and run[-1][0] in PARTICLES:
        run = run[:-1]
    spelt = [_POSSESSIVE.sub("", token[0]) for token in run]
    if len(run) > MAX_NAME_WORDS or all(word.lower() in CALENDAR or word.isdigit() for word in spelt):
        return None
    if len(run) == 1:
        word = spelt[0]
        common = word.lower() in _OPENERS or (initial and (word.lower() in lower_case or _VERB_OR_ADVERB.match(word)))
        if len(word) == 1 or (common and not word.isupper()):
            return None
    start = run[0].start()
    end = run[-1].start() + len(spelt[-1])
    return Name(text[start:end], "name", start, end)
