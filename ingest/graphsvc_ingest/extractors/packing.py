"""Findings as the store keeps them: compressed JSON, in which a triple's ends are positions among the names."""

import json
import zlib
from typing import Any

from graphsvc_core.records import Passage
from graphsvc_core.stores.protocol import require_known_format
from graphsvc_ingest.extractors.protocol import Findings, Name, Triple

_VERSION = 2  # its names may have a label. Findings with none are still written as version 1


def pack(findings: Findings, *, final: bool = False) -> bytes:
    """Return the findings as bytes. Those that are `final` are not to be resolved: see migration/graph_1.py."""
    listed = list(dict.fromkeys(findings.names))
    ends = (end for triple in findings.triples for end in (triple.subject, triple.object))
    places = {name: at for at, name in enumerate(dict.fromkeys([*listed, *ends]))}
    triples = [[places[subject], predicate, places[object]] for subject, predicate, object in findings.triples]
    rows = [name if name.label else name[:-1] for name in places]
    packed = [_VERSION if any(name.label for name in places) else 1, final, len(listed), rows, triples]
    return zlib.compress(json.dumps(packed, separators=(",", ":")).encode(), 3)


def unpack(packed: bytes) -> Findings:
    _, listed, rows, triples = _fields(packed)
    names = [Name(*row) for row in rows]
    joined = tuple(Triple(names[subject], predicate, names[object]) for subject, predicate, object in triples)
    return Findings(tuple(names[:listed]), joined)


def is_final(packed: bytes) -> bool:
    final, *_ = _fields(packed)
    return bool(final)


def findings_of(passage: Passage) -> Findings:
    return unpack(passage.findings)._replace(failure=passage.extraction.failure)


def _fields(packed: bytes) -> list[Any]:
    version, *fields = json.loads(zlib.decompress(packed))
    require_known_format(version, "a passage's findings", _VERSION)
    return list(fields)
