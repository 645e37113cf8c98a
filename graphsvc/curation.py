"""`curation`: the user's corrections of entities and facts, with the same methods here and over HTTP."""

import builtins
from abc import ABC, abstractmethod

from graphsvc.results import CurationStatement


class Curation(ABC):
    """Each statement takes effect at once, survives re-indexing and `copy`, and can be undone by its `id`.

    An entity is given by its name, an alias or its id.
    """

    def merge(self, a: str, b: str) -> CurationStatement:
        """`a` becomes an alias of `b`."""
        return self.state("merge", [a, b])

    def split(self, a: str, b: str) -> CurationStatement:
        """Two names that were taken for one thing are two."""
        return self.state("split", [a, b])

    def hide(self, name: str) -> CurationStatement:
        """Leave an entity and its facts out of the graph. The text stays as it is."""
        return self.state("hide", [name])

    def set_type(self, name: str, type: str) -> CurationStatement:
        return self.state("type", [name], type)

    def rename(self, name: str, new: str) -> CurationStatement:
        """Give an entity a name that no other has. Its old name becomes an alias."""
        return self.state("rename", [name], new)

    def remove_fact(self, subject: str, predicate: str, object: str) -> CurationStatement:
        return self.state("remove-fact", [subject, object], predicate)

    @abstractmethod
    def state(self, action: str, names: builtins.list[str], value: str | None = None) -> CurationStatement:
        """Any of the above, by the fields of its statement."""

    @abstractmethod
    def list(self) -> builtins.list[CurationStatement]:
        """The oldest first, with the corrections of synonyms."""

    @abstractmethod
    def undo(self, id: str) -> CurationStatement:
        """Returns the statement that is gone."""
