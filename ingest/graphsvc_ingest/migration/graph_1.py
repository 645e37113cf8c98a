"""Documents of graph version 1, which stored each passage's graph and no findings.

Such a document keeps that graph until `rebuild`. The vocabulary and the curation still have to be laid over it, and
taken off again, so its graph is packed in place of its findings, with a flag that says so.
"""

from collections.abc import Sequence
from dataclasses import replace

from graphsvc_core.records import Extraction, Fact, Mention, Passage
from graphsvc_core.text.keys import entity_id
from graphsvc_ingest.extractors.packing import is_final, pack, unpack
from graphsvc_ingest.extractors.protocol import Findings, Name, Triple

_ABOUT = "about"  # the role of a name that was its passage's subject


def stored_findings(stored: bytes | Extraction) -> Findings:
    """Return a stored passage's findings: its packed ones, or else those that its graph amounts to."""
    if not isinstance(stored, Extraction):
        return unpack(stored)
    names = {
        mention.entity: Name(mention.name, mention.kind, role=_ABOUT if mention.about else "")
        for mention in stored.mentions
        if mention.kind != "term"
    }
    triples = (Triple(names[fact.subject], fact.predicate, names[fact.object]) for fact in stored.facts)
    return Findings(tuple(names.values()), tuple(triples))


def with_findings(passage: Passage, *, renew: bool) -> Passage:
    """Return the passage with packed findings. To `renew` it is to have them resolved by today's rules from now on."""
    if passage.findings and not (renew and is_final(passage.findings)):
        return passage
    findings = stored_findings(passage.findings or passage.extraction)
    return replace(passage, findings=pack(findings, final=not renew))


def kept_graph(passages: Sequence[Passage]) -> list[Extraction] | None:
    """Return the graph that version 1 made of each passage; or `None`, if the document is of a later version."""
    if not all(is_final(passage.findings) for passage in passages):
        return None
    return [_graph_of(passage) for passage in passages]


def _graph_of(passage: Passage) -> Extraction:
    findings = unpack(passage.findings)
    mentions = (Mention(entity_id(n.text), n.text, n.kind, n.role == _ABOUT) for n in findings.names)  # type: ignore[arg-type]
    facts = (Fact(entity_id(subject.text), said, entity_id(object.text)) for subject, said, object in findings.triples)
    return Extraction(tuple(sorted(mentions)), tuple(sorted(facts)), passage.extraction.failure)
