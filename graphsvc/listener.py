"""Following an answer while it is made."""

from graphsvc.results import Round, SearchResult


class Listener:
    """Override what you need. An exception that a method raises ends the question."""

    def round(self, round: Round) -> None:
        """After each search of an iterative question."""

    def passages(self, found: SearchResult) -> None:
        """Once, before the reader answers."""

    def text(self, text: str) -> None:
        """The next piece of the answer. The result has the last word: a reader may yet fail, or take it back."""

    @property
    def streams(self) -> bool:
        return type(self).text is not Listener.text
