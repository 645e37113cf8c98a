"""Curation of an open collection."""

import builtins

from graphsvc.collection import Collection
from graphsvc.curation import Curation
from graphsvc.explore.statements import make_statements
from graphsvc.results import CurationStatement
from graphsvc_core.curation import Statement, load_curation
from graphsvc_core.errors import NotFoundError
from graphsvc_core.stores import require_head


class LocalCuration(Curation):
    def __init__(self, collection: Collection) -> None:
        self._collection = collection

    def state(self, action: str, names: builtins.list[str], value: str | None = None) -> CurationStatement:
        new = make_statements(self._collection.revision().view, action, names, value)
        ids = {each.id for each in new}
        self._collection.curate(lambda statements: [*(old for old in statements if old.id not in ids), *new])
        return _shown(new[0])

    def list(self) -> builtins.list[CurationStatement]:
        require_head(self._collection.store)
        return list(map(_shown, load_curation(self._collection.store).statements))

    def undo(self, id: str) -> CurationStatement:
        for gone in self._collection.curate(lambda statements: [old for old in statements if old.id != id]):
            return _shown(gone)
        raise NotFoundError(f"No statement has the id {id[:50]!r}. List them with `graphsvc curate list`.")


def _shown(each: Statement) -> CurationStatement:
    return CurationStatement(id=each.id, action=each.action, names=list(each.names), value=each.value or None)
