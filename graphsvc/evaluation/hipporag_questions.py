"""HippoRAG's question files, which give gold passages by their content and not by id."""

from typing import Any, NamedTuple

from graphsvc_core.stores.protocol import Store
from graphsvc_ingest.readers.triples import text_key


class GoldPassage(NamedTuple):
    """Without `text`, the title alone names it."""

    title: str
    text: str | None


def gold_passages(fields: dict[str, Any]) -> tuple[GoldPassage, ...]:
    """From `paragraphs` (MuSiQue's form), or from `supporting_facts` (that of HotpotQA and 2WikiMultihopQA)."""
    paragraphs = [p for p in _items(fields.get("paragraphs"), dict) if p.get("is_supporting", True)]
    found = [
        GoldPassage(str(p.get("title", "")), str(p.get("paragraph_text") or p.get("text") or "")) for p in paragraphs
    ]
    found += [GoldPassage(str(fact[0]), None) for fact in _items(fields.get("supporting_facts"), list) if fact]
    return tuple(dict.fromkeys(found))


def find_documents(store: Store, passages: set[GoldPassage]) -> dict[GoldPassage, str]:
    """The id of each that the collection holds."""
    by_text = {text_key(passage.title, passage.text): passage for passage in passages if passage.text}
    by_title = {passage.title.strip(): passage for passage in passages if not passage.text}
    ids: dict[GoldPassage, str] = {}
    for indexed in store.documents():
        document = indexed.document
        for passage in (by_text.get(text_key(document.title, document.text)), by_title.get(document.title)):
            if passage:
                ids.setdefault(passage, document.id)
    return ids


def _items(value: Any, kind: type) -> list[Any]:
    return [item for item in value if isinstance(item, kind)] if isinstance(value, list) else []
