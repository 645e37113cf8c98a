"""How long jobs report their progress."""


class Progress:
    """Reports nothing. The command line overrides both methods to draw a bar."""

    def begin(self, stage: str, unit: str, total: float | None) -> None:
        """A stage starts. It counts `unit`s, and ends when its work adds up to `total`, if that is known."""

    def advance(self, count: int, work: float) -> None:
        """`count` more units are done, and they were `work` of the stage's total."""
