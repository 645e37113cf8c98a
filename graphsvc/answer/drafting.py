"""A reader's answer from its own knowledge, which a router may judge before it is given."""

from graphsvc.answer.readers.protocol import READER_FAULTS, Reader, Reading, Task
from graphsvc.answer.uncertainty import uncertainty
from graphsvc_core.errors import LlmError, ModelError, ReplyError
from graphsvc_core.text.keys import digest
from graphsvc_router.features import Features

SAMPLES = 10


class Draft:
    """For one question. The reader is asked only when something is wanted, and for its answer only once.

    A reader's fault is not raised but kept as `fault`, since a search can still answer.
    """

    def __init__(self, reader: Reader | None, question: str) -> None:
        self.fault: LlmError | ModelError | ReplyError | None = None
        self._reader = reader if reader and reader.is_llm else None
        self._question = question
        self._reading: Reading | None = None
        self._calls: list[int] = []

    @property
    def llm_calls(self) -> int:
        return sum(self._calls)

    def reading(self, *, scored: bool = False) -> Reading:
        if self._reading is None and self._reader:
            self._calls.append(1)
            try:
                self._reading = self._reader.answer(Task(self._question, scored=scored))
            except READER_FAULTS as error:
                self._reading = Reading(None)
                self.fault = error
        return self._reading or Reading(None)

    def uncertainty(self) -> Features | None:
        """`None` if the reader fails; and, with no sample drawn, if it abstains."""
        if (reading := self.reading(scored=True)).answer is None or not self._reader:
            return None
        task = Task(self._question, scored=True)
        seed = int(digest(self._question)[:8], 16)
        try:
            return uncertainty(self._question, reading, self._reader.sample(task, SAMPLES, seed, self._calls.append))
        except READER_FAULTS as error:
            self.fault = error
            return None

    def require_reader(self) -> None:
        """Raises a fault that is not of this one question."""
        if self.fault and not isinstance(self.fault, ReplyError):
            raise self.fault
