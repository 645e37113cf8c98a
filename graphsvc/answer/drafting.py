"""A reader's answer from its own knowledge, which a router may judge before it is given."""

from graphsvc.answer.readers.protocol import READER_FAULTS, Reader, Reading, Task
from graphsvc.answer.uncertainty import uncertainty
from graphsvc_core.text.keys import digest
from graphsvc_router.features import Features

SAMPLES = 10


class Draft:
    """For one question. The reader is asked only when something is wanted, and for its answer only once."""

    def __init__(self, reader: Reader | None, question: str) -> None:
        self.llm_calls = 0
        self._reader = reader if reader and reader.is_llm else None
        self._question = question
        self._reading: Reading | None = None

    def answer(self) -> str | None:
        """`None` if the reader abstains or fails."""
        try:
            return self._read(scored=False).answer
        except READER_FAULTS:
            return None

    def uncertainty(self) -> Features | None:
        """`None`, with no sample drawn, if the reader abstains. Its faults are raised."""
        if (reading := self._read(scored=True)).answer is None or not self._reader:
            return None
        self.llm_calls += 1  # also if it fails
        seed = int(digest(self._question)[:8], 16)
        samples, calls = self._reader.sample(Task(self._question, scored=True), SAMPLES, seed)
        self.llm_calls += calls - 1
        return uncertainty(self._question, reading, samples)

    def doubt(self) -> Features | None:
        """The same for a question that is being served, which is searched if the reader fails."""
        try:
            return self.uncertainty()
        except READER_FAULTS:
            return None

    def _read(self, *, scored: bool) -> Reading:
        if self._reading is None and self._reader:
            self.llm_calls += 1
            self._reading = Reading(None)  # what stays if it fails
            self._reading = self._reader.answer(Task(self._question, scored=scored))
        return self._reading or Reading(None)
