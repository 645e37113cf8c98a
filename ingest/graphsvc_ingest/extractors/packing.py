"""Findings as the store keeps them: compressed JSON, in which a triple's ends are positions among the names."""

import json
import zlib

from graphsvc_core.records import Extraction, Passage
from graphsvc_core.stores.protocol import require_known_format
from graphsvc_ingest.extractors.protocol import Findings, Name, Triple

_VERSION = 1
ABOUT = "about"  # the role of a verbatim name that was its passage's subject


def pack(findings: Findings) -> bytes:
    listed = list(dict.fromkeys(findings.names))
    ends = (end for triple in findings.triples for end in (triple.subject, triple.object))
    places = {name: at for at, name in enumerate(dict.fromkeys([*listed, *ends]))}
    triples = [[places[subject], predicate, places[object]] for subject, predicate, object in findings.triples]
    packed = [_VERSION, findings.is_verbatim, len(listed), list(places), triples]
    return zlib.compress(json.dumps(packed, separators=(",", ":")).encode(), 3)


def unpack(stored: bytes | Extraction) -> Findings:
    """A passage of graph version 1 has only its extraction."""
    if isinstance(stored, Extraction):
        return _verbatim(stored)
    version, *packed = json.loads(zlib.decompress(stored))
    require_known_format(version, "a passage's findings", _VERSION)
    is_verbatim, listed, rows, triples = packed
    names = [Name(*row) for row in rows]
    joined = tuple(Triple(names[subject], predicate, names[object]) for subject, predicate, object in triples)
    return Findings(tuple(names[:listed]), joined, None, is_verbatim)


def findings_of(passage: Passage) -> Findings:
    return unpack(passage.findings or passage.extraction)._replace(failure=passage.extraction.failure)


def _verbatim(extraction: Extraction) -> Findings:
    names = {m.entity: Name(m.name, m.kind, role=ABOUT * m.about) for m in extraction.mentions if m.kind != "term"}
    triples = (Triple(names[fact.subject], fact.predicate, names[fact.object]) for fact in extraction.facts)
    return Findings(tuple(names.values()), tuple(triples), None, True)
