"""Making a calibration from labelled questions."""

import logging
from collections.abc import Sequence
from contextlib import closing, suppress

from graphsvc.answer.readers.span import SpanReader
from graphsvc.answer.readers.virtual_tokens import read_tokens
from graphsvc.answer.sets.clusters import likeness
from graphsvc.answer.sets.sampling import Chain, Sampler, chains_of
from graphsvc.answer.spans.asking import finding_for
from graphsvc.collection import Collection
from graphsvc.conformal.calibration import ARTIFACT_PREFIX, AnswerCalibration, Calibration
from graphsvc.conformal.combination import Method, Scores
from graphsvc.conformal.precision import Outcome, best_precision
from graphsvc.conformal.thresholds import FAILED, best_level
from graphsvc.evaluation.labels import evidence_score, is_right, is_right_as_shown, right_chain
from graphsvc.evaluation.questions import Dataset, LabelledQuestion
from graphsvc.evaluation.runs import rankings_of, with_gold
from graphsvc.options.labelled import CalibrationOptions
from graphsvc.options.search import Mode, SearchOptions
from graphsvc.results import Calibrated, SearchResult
from graphsvc.search.coverage.guarantees import Guarantees
from graphsvc.search.pipeline import complete, prepare
from graphsvc.training.optimising import LEVELS, best_share
from graphsvc_core.errors import (
    CalibrationError,
    CoverageError,
    LlmError,
    ReplyError,
    StoreBusyError,
    StoreDamagedError,
)
from graphsvc_core.text.keys import digest, question_hash

_LEAST_FOR_ANSWERS = 20
_UNREAD = 0.02  # the share of right chains that are given up, so that chains far down need never be sampled

log = logging.getLogger("graphsvc")


def calibrate(collection: Collection, dataset: Dataset, options: CalibrationOptions) -> Calibrated:
    """Stores it in place of any for the same mode. Answer sets that still hold are kept."""
    mode = options.mode or "auto"
    queries = _independent(collection, with_gold(collection.store, dataset), mode, with_answers=options.answers)
    if options.answers and len(queries) < _LEAST_FOR_ANSWERS:
        raise CoverageError(f"Answer sets need {_LEAST_FOR_ANSWERS} questions or more; there are {len(queries)}.")
    before = collection.revision().guarantees
    parts = before.parts(mode)
    corpus = before.corpus
    pairs = list(rankings_of(collection, queries, mode))
    if collection.revision().guarantees.corpus != corpus:
        raise StoreBusyError("The collection changed during the calibration. Run it again when the job has ended.")
    scores = [evidence_score(*pair) for pair in pairs]
    answers: AnswerCalibration | None
    if options.answers:
        outcomes = outcomes_of(collection, [*queries, *dataset.unanswerable], mode)
        answers = _calibrate_answers(collection, pairs, outcomes, options)
    else:
        answers = _earlier_answers(before, mode)
    calibration = Calibration(parts, corpus, [question_hash(query.text) for query in queries], scores, answers)
    collection.keep(ARTIFACT_PREFIX + mode, calibration.to_bytes())
    levels = {"passages": best_level(scores)} | ({"answers": answers.best_level(answers.method)} if answers else {})
    if answers and answers.outcomes:
        levels["precision"] = best_precision(answers.outcomes)
    return Calibrated(collection=collection.store.collection, mode=mode, questions=len(scores), best_level=levels)


def _independent(
    collection: Collection, queries: Sequence[LabelledQuestion], mode: Mode, *, with_answers: bool
) -> list[LabelledQuestion]:
    """Each question once. Those that something was trained on are warned of, for they look easier than they are."""
    distinct = list({question_hash(query.text): query for query in queries}.values())
    if repeats := len(queries) - len(distinct):
        log.warning("%d questions repeat others, and are left out.", repeats)
    trained = {"router": collection.revision().routing.router.questions} if mode == "auto" else {}
    if with_answers and collection.settings.tokens:
        trained["virtual tokens"] = read_tokens(collection.settings.tokens)[0].questions
    for what, hashes in trained.items():
        if seen := len({question_hash(query.text) for query in distinct}.intersection(hashes)):
            log.warning("%d of these questions trained the %s, so coverage may fall short. Use others.", seen, what)
    return distinct


def _earlier_answers(guarantees: Guarantees, mode: Mode) -> AnswerCalibration | None:
    with suppress(CalibrationError, StoreDamagedError):
        earlier = guarantees.calibration(mode)
        if earlier.corpus == guarantees.corpus:
            return earlier.answers
        if earlier.answers:
            log.warning("Answer sets were calibrated before the collection changed, and are dropped. Add --answers.")
    return None


def outcomes_of(collection: Collection, queries: Sequence[LabelledQuestion], mode: Mode) -> list[Outcome]:
    """Return the confidence of each answer that the span reader would give with no bar, and whether it is right."""
    reader = collection.reader_for("--answers")
    if not isinstance(reader, SpanReader):
        return []
    collection.progress.begin("Answering", "questions", len(queries))
    outcomes = []
    for query in queries:
        request = prepare(collection.revision, query.text, SearchOptions(mode=mode))
        hits = complete(request).results
        if finding := finding_for(reader.models, request, hits) if hits else None:
            outcomes.append(Outcome(finding.confidence, query.answerable and is_right_as_shown(finding.answer, query)))
        collection.progress.advance(1, 1)
    return outcomes


def _calibrate_answers(
    collection: Collection,
    pairs: Sequence[tuple[LabelledQuestion, SearchResult]],
    outcomes: list[Outcome],
    options: CalibrationOptions,
) -> AnswerCalibration:
    """Half of the questions tune, and the others calibrate. Which half is by a hash, whatever the file's order."""
    reader = collection.reader_for("--answers")
    alike = likeness(options.nli_model, collection.settings.models)
    progress = collection.progress
    shuffled = sorted(pairs, key=lambda pair: digest("half", pair[0].id))
    half = len(pairs) // 2
    found = (right_chain(query, chains_of(ranking)) for query, ranking in shuffled[:half])
    reached = sorted(chain.conformity for chain in found if chain)
    floor = reached[int(_UNREAD * len(reached))] if reached else 0

    progress.begin("Sampling answers", "questions", len(pairs))
    scores = []
    read = []
    with closing(Sampler(reader, options.samples, alike, collection.store.replies)) as sampler:
        for at, (query, ranking) in enumerate(shuffled):
            chains = chains_of(ranking, floor)
            try:
                scores.append(_scores(query, chains, sampler))
                read += [[sampler.read(query.text, chain) for chain in chains]] if at < half else []
            except ReplyError as error:
                raise LlmError(f"The reader failed on question {query.id}: {error}. Run again to go on.") from None
            progress.advance(1, 1)

    methods: tuple[Method, ...] = "harmonic", "bonferroni"
    progress.begin("Optimising", "levels", len(methods) * len(LEVELS))
    shares: dict[str, list[tuple[float, float]]] = {method: [] for method in methods}
    for method in methods:
        for level in LEVELS:
            shares[method].append((level, best_share(method, level, scores[:half], read)))
            progress.advance(1, 1)
    return AnswerCalibration(
        reader=reader.name,
        signature=reader.signature,
        samples=options.samples,
        nli_model=options.nli_model,
        method=options.combine,
        floor=floor,
        shares=shares,
        tuning=scores[:half],
        scores=scores[half:],
        outcomes=outcomes,
    )


def _scores(query: LabelledQuestion, chains: Sequence[Chain], sampler: Sampler) -> Scores:
    if (chain := right_chain(query, chains)) is None:
        return Scores(FAILED, 1)
    right = (own.confidence for own in sampler.read(query.text, chain)[1] if is_right(own.answer, query))
    return Scores(chain.conformity, max(right, default=FAILED))
