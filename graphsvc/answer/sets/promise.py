"""Keeping a calibration's promise about answers, for one question after another."""

from pathlib import Path

from graphsvc.answer.readers.choice import no_reader
from graphsvc.answer.readers.protocol import Reader
from graphsvc.answer.sets.clusters import likeness
from graphsvc.answer.sets.sampling import Chain, Sampler, answer_set, chains_of, worth_reading
from graphsvc.conformal.calibration import Calibration
from graphsvc.conformal.combination import Method
from graphsvc.results import Candidate, SearchResult
from graphsvc_core.models.llm.reply_cache import ReplyScope


class Promise:
    """Making one refuses what the calibration does not cover."""

    def __init__(
        self,
        calibration: Calibration,
        level: float,
        reader: Reader | None,
        places: tuple[ReplyScope, Path | None],
        method: Method | None = None,
    ) -> None:
        """`places`: where replies are cached, and the folder of the models."""
        if reader is None:
            raise no_reader("An answer set")
        answers = calibration.answers_of(reader.signature)
        self._rule = answers.rule(level, method)
        self._floor = answers.floor
        self.sampler = Sampler(reader, answers.samples, likeness(answers.nli_model, places[1]), places[0])

    def chains(self, ranking: SearchResult) -> list[Chain]:
        return worth_reading(chains_of(ranking, self._floor), self._rule)

    def answers(self, ranking: SearchResult) -> list[Candidate]:
        try:
            return answer_set(
                (self.sampler.read(ranking.question, chain) for chain in self.chains(ranking)), self._rule
            )
        finally:
            self.sampler.close()
