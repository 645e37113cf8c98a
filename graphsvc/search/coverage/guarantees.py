"""A collection's calibrations, and whether each still holds for the revision at hand."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import astuple
from functools import cache
from typing import NamedTuple

import numpy as np

from graphsvc.conformal.calibration import ARTIFACT_PREFIX, Calibration
from graphsvc.options.search import Mode
from graphsvc.results import Coverage
from graphsvc.search.coverage.passage_sets import CONSTANTS, passage_threshold
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.ranker.network import deep_ranker, default_ranker
from graphsvc.search.ranker.timeliness import timeliness_weights
from graphsvc.search.routing.choice import Routing
from graphsvc.snapshot.indexes import Snapshot
from graphsvc_core.errors import CalibrationError
from graphsvc_core.lazy import lazy
from graphsvc_core.models.judge import Judge
from graphsvc_core.records import CollectionSettings
from graphsvc_core.text.keys import digest

_SCORING = 4  # raise it with any change to search that moves a score and is not a change of a constant


class Target(NamedTuple):
    """A coverage level, and the conformity down to which it takes passages."""

    calibration: Calibration
    coverage: Coverage
    least: float


class Guarantees:
    def __init__(
        self,
        artifacts: Mapping[str, bytes],
        snapshot: Snapshot,
        settings: CollectionSettings,
        tuning: Tuning,
        routing: Routing,
        judge: Callable[[], Judge | None],
    ) -> None:
        self._stored = {name: data for name, data in artifacts.items() if name.startswith(ARTIFACT_PREFIX)}
        self._parsed = cache(Calibration.from_bytes)
        self._snapshot = snapshot
        self._routing = routing
        self._judge = judge
        self._settings = settings
        self._tuning = tuning

    @lazy
    def _parts(self) -> dict[str, str]:
        settings = self._settings
        weights, *constants = astuple(self._tuning)
        return {
            "encoder": digest(
                settings.encoder, settings.encoder_digest, settings.query_prefix, settings.passage_prefix
            ),
            "search method": digest(
                _SCORING, (*weights, *constants), default_ranker().digest, timeliness_weights().tolist(), CONSTANTS
            ),
        }

    def parts(self, mode: Mode) -> dict[str, str]:
        """Return a hash of each thing that a calibration of this mode holds for, by its name in messages."""
        parts = dict(self._parts)
        if mode == "auto":
            parts["router"] = self._routing.digest
        if mode in ("auto", "deep"):
            parts["judge"] = deep_ranker().digest if self._judge() else "none"
        return parts

    @lazy
    def corpus(self) -> str:
        """A hash of the stored content. Storing a calibration does not change it, nor does a copy or a merge."""
        segment = self._snapshot.segment
        content = hashlib.blake2b(digest_size=12)
        passages = segment.passages.digest.take(self._snapshot.searched)
        pairs = segment.synonyms
        for array in (np.sort(passages), pairs["first"], pairs["second"], pairs["score"], segment.terms.aliases.values):
            content.update(array.tobytes())
        return content.hexdigest()

    def calibration(self, mode: Mode) -> Calibration:
        """Return the mode's calibration, or raise `CalibrationError` if it has none that holds."""
        command = f"`graphsvc calibrate DATASET{'' if mode == 'auto' else f' --mode {mode}'}`"
        if (data := self._stored.get(ARTIFACT_PREFIX + mode)) is None:
            others = ", ".join(sorted(name.removeprefix(ARTIFACT_PREFIX) for name in self._stored))
            has = f" (it has one for: {others})" if others else ""
            raise CalibrationError(f"The collection has no calibration for the mode {mode}{has}. Run {command}.")
        calibration = self._parsed(data)
        if changed := [name for name, part in self.parts(mode).items() if calibration.parts.get(name) != part]:
            raise CalibrationError(f"The calibration was made with another {changed[0]}. Run {command} again.")
        return calibration

    def target(self, mode: Mode, level: float, *, filtered: bool, follows_up: bool = False) -> Target:
        calibration = self.calibration(mode)
        reason = self.doubt(calibration, filtered=filtered, follows_up=follows_up)
        coverage = Coverage(level=level, valid=reason is None, reason=reason)
        return Target(calibration, coverage, passage_threshold(calibration.scores, level))

    def doubt(self, calibration: Calibration, *, filtered: bool, follows_up: bool = False) -> str | None:
        """Return why a calibration promises nothing for such a question, if it does not."""
        if follows_up:
            return "The calibration was made without follow-ups."
        if filtered:
            return "The calibration was made without a filter."
        if calibration.corpus != self.corpus:
            command = f"graphsvc calibrate DATASET{' --answers' if calibration.answers else ''}"
            return f"The collection has changed since it was calibrated. Run `{command}` again."
        return None
