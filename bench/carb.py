"""The parser extractor's precision and recall on CaRB. docs/benchmarks.md states the matching rule.

python bench/carb.py DATA/carb/test.tsv
"""

import argparse
from collections import defaultdict
from pathlib import Path

from graphsvc_core.curation import Curation
from graphsvc_core.records import Document, Extraction, IndexedDocument, Passage
from graphsvc_core.text.tokens import terms, words
from graphsvc_ingest.extractors.packing import pack
from graphsvc_ingest.extractors.parsing.pipelines import load_parser
from graphsvc_ingest.extractors.protocol import Findings
from graphsvc_ingest.resolution.document import Resolver


def content(*texts: str) -> set[str]:
    """Stems without stop words; the stop words themselves where there is nothing else, as in "is in"."""
    tokens = words(" ".join(texts))
    return set(terms(tokens) or tokens)


def mostly_in(part: set[str], whole: set[str]) -> bool:
    return bool(part) and 2 * len(part & whole) >= len(part)


def matches(triple: tuple[str, str, str], gold: list[str]) -> bool:
    (subject, predicate, object) = triple
    (relation, first, *rest) = gold
    shares_relation = content(relation) & (content(predicate) | set(words(predicate)) | content(object))
    return (
        bool(shares_relation)
        and mostly_in(content(subject), content(first))
        and mostly_in(content(object), content(relation) | content(*rest))
    )


def resolved(sentence: str, findings: Findings) -> Extraction:
    passage = Passage("", 0, len(sentence), sentence, "", b"", Extraction(), findings=pack(findings))
    indexed = IndexedDocument(Document("", "", sentence), "", (passage,))
    return Resolver((), Curation()).resolved(indexed).passages[0].extraction


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    gold = defaultdict(list)
    for line in parser.parse_args().file.read_text(encoding="utf-8").splitlines():
        sentence, *parts = line.strip().split("\t")
        if len(parts) >= 2:
            gold[sentence].append([part for part in parts if not part.startswith("C: ")])  # C marks a context
    extractor = load_parser("en_core_web_sm", None)
    right = found = recalled = 0
    for sentence, tuples in gold.items():
        extraction = resolved(sentence, extractor.extract("", sentence))
        name = {mention.entity: mention.name for mention in extraction.mentions}
        triples = [(name[fact.subject], fact.predicate, name[fact.object]) for fact in extraction.facts]
        found += len(triples)
        right += sum(any(matches(triple, one) for one in tuples) for triple in triples)
        recalled += sum(any(matches(triple, one) for triple in triples) for one in tuples)
    wanted = sum(map(len, gold.values()))
    print(f"{len(gold)} sentences, {wanted} gold tuples, {found} triples")
    print(f"precision {right / found:.1%}, recall {recalled / wanted:.1%}")


if __name__ == "__main__":
    main()
