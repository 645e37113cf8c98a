"""A calibration as it is stored: the scores of its questions, and a fingerprint of all that they depend on."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from graphsvc.conformal.combination import Method, Rule, Scores, rule_of
from graphsvc.conformal.precision import Outcome
from graphsvc.conformal.thresholds import FAILED, error_rate, require_enough
from graphsvc_core.errors import CalibrationError, CoverageError, StoreDamagedError
from graphsvc_core.stores.protocol import require_known_format

ARTIFACT_PREFIX = "calibration/"  # and then its mode
_VERSION = 2


@dataclass(frozen=True, slots=True)
class AnswerCalibration:
    """`floor` and `shares` were chosen on the `tuning` questions, which are not among those of `scores`.

    `shares` has the first stage's share for each method, at some levels. `outcomes` are those of a reader that
    gives confidences, on all questions.
    """

    reader: str
    signature: str
    samples: int
    nli_model: str | None
    method: Method
    floor: float
    shares: Mapping[str, list[tuple[float, float]]]
    tuning: list[Scores]
    scores: list[Scores]
    outcomes: list[Outcome]

    def rule(self, level: float, method: Method | None = None) -> Rule:
        require_enough(len(self.scores), level, times=2)
        if (rule := self._rule(level, method or self.method)) is None:
            unread, unsampled = (column.count(FAILED) for column in zip(*self.scores, strict=True))
            raise CoverageError(
                f"Answer sets cannot reach a coverage of {level}: of {len(self.scores):,} calibration questions, "
                f"{self.reader} never sampled a right answer for {unsampled:,}, and {unread:,} had no right chain. "
                f"The best level is {self.best_level(method or self.method)}."
            )
        return rule

    def best_level(self, method: Method) -> float:
        return next((percent / 100 for percent in range(99, 0, -1) if self._rule(percent / 100, method)), 0)

    def _rule(self, level: float, method: Method) -> Rule | None:
        _, share = min(self.shares.get(method) or [(level, 0.5)], key=lambda tuned: abs(tuned[0] - level))
        return rule_of(method, self.tuning, self.scores, error_rate(level), share)


@dataclass(frozen=True, slots=True)
class Calibration:
    """`questions` are hashes of their texts. A change of `corpus` is only marked; one of `parts` is refused."""

    parts: Mapping[str, str]
    corpus: str
    questions: list[str]
    scores: list[float]
    answers: AnswerCalibration | None = None

    def answers_of(self, signature: str) -> AnswerCalibration:
        """Return the part on answers, or raise `CalibrationError` unless it was made with this reader."""
        if self.answers is None:
            raise CalibrationError("Only passages are calibrated. Run `graphsvc calibrate DATASET --answers`.")
        if self.answers.signature != signature:
            raise CalibrationError(
                "The calibration was made with another reader, or with another window or other virtual tokens. "
                "Go back to those, or run `graphsvc calibrate DATASET --answers` again."
            )
        return self.answers

    def to_bytes(self) -> bytes:
        return json.dumps({"version": _VERSION, **asdict(self)}).encode()  # FAILED is written as -Infinity

    @classmethod
    def from_bytes(cls, data: bytes) -> "Calibration":
        try:
            stored: dict[str, Any] = json.loads(data)
            require_known_format(stored.pop("version"), "this collection's calibration", _VERSION)
            if not (answers := stored.pop("answers")):
                return cls(**stored)
            pairs = {name: [Scores(*pair) for pair in answers[name]] for name in ("tuning", "scores")}
            outcomes = [Outcome(*pair) for pair in answers.pop("outcomes", [])]  # version 1 has none
            return replace(cls(**stored), answers=AnswerCalibration(**answers | pairs, outcomes=outcomes))
        except (ValueError, LookupError, TypeError):
            raise StoreDamagedError("The calibration is damaged. Run `graphsvc calibrate` again.") from None
