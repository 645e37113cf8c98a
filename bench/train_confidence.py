"""Fit the span reader's confidence to dev questions, and write it into the package.

    python bench/train_confidence.py DATA STORE

It prints how each set fares in cross-validation: the share answered rightly, the share of answers that
are right, and the share of unanswerable questions that are declined. Lists and comparisons play no part here.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from dev_sets import prepared
from invented import FOLDERS, HISTORIES

import graphsvc.answer.spans
from graphsvc.answer.readers.span import SpanReader
from graphsvc.answer.spans.asking import search_step, searched
from graphsvc.answer.spans.chains import Reading, readings_of
from graphsvc.answer.spans.choosing import answer_in
from graphsvc.answer.spans.comparisons import compared
from graphsvc.answer.spans.confidence import CONFIDENCE_FILE, ConfidenceModel
from graphsvc.answer.spans.finding import Searched, with_sentence
from graphsvc.answer.spans.pipeline import find_value
from graphsvc.answer.spans.signals import Option, options_of
from graphsvc.collection import Collection
from graphsvc.evaluation.labels import is_right_as_shown
from graphsvc.evaluation.questions import LabelledQuestion, load_dataset, read_queries
from graphsvc.options.search import SearchOptions
from graphsvc.search.pipeline import complete, prepare
from graphsvc_core.settings import load_settings

# The most questions of each set, and the weight of one. None of these sets bars commercial use.
SETS = {
    **dict.fromkeys(("minutes", "handbook"), (36, 2)),
    **dict.fromkeys(FOLDERS, (40, 1)),
    **dict.fromkeys(HISTORIES[::3], (10, 0.7)),
    **dict.fromkeys(("contractnli", "beam"), (30, 0.7)),
    **dict.fromkeys(("nq", "hotpotqa", "2wiki-dev"), (70, 0.7)),
}
BAR = 0.5  # an answer is given where it is more likely right than wrong
MULTI_HOP = ("hotpotqa", "2wiki-dev")
MADE = 0.5  # the weight of a case that was made, beside a real one
UNITS = 8
DECAY = 3.0
FOLDS = 5


class Case(NamedTuple):
    name: str  # of its set
    answerable: bool
    options: list[dict[str, float]]  # the signals of each
    right: list[bool]
    is_made: bool = False  # from another, by taking its answer away


def questions_of(folder: Path, count: int) -> Iterator[LabelledQuestion]:
    yield from load_dataset(folder, "dev").sampled(count).queries
    if (path := folder / "unanswerable.jsonl").exists():
        for line, question in zip(path.read_text().splitlines(), read_queries(path), strict=True):
            if '"split": "dev"' in line:
                yield replace(question, answerable=False)


def shown(option: Option) -> str:
    span, end = answer_in(option)
    return with_sentence(span, option.sentence.passage.hit.text[option.sentence.start : end])


def cases_of(name: str, folder: Path, store: Path) -> Iterator[Case]:
    settings = load_settings(store=str(store), collection=name)
    models = SpanReader(settings).models
    with closing(Collection(settings)) as collection:
        for question in questions_of(folder, SETS[name][0]):
            request = prepare(collection.revision, question.text, SearchOptions())
            first = searched(request.query, complete(request).results)
            search = partial(search_step, request)
            if compared(request.query.mended, partial(find_value, models, search)):
                continue
            readings = readings_of(models, first, search)
            yield _case(name, question, readings)
            if question.answerable and name not in MULTI_HOP:
                yield from _without_answer(name, question, readings)


def _case(name: str, question: LabelledQuestion, readings: list[Reading]) -> Case:
    options = [option for option in options_of(readings) if not option.off_subject]
    right = [question.answerable and is_right_as_shown(shown(option), question) for option in options]
    return Case(name, question.answerable, [option.signals for option in options], right)


def _without_answer(name: str, question: LabelledQuestion, readings: list[Reading]) -> Iterator[Case]:
    """Yield the question as if the passages that answer it had not been written: the rest are near misses."""
    answering = {
        option.sentence.passage.hit.passage_id
        for option in options_of(readings)
        if is_right_as_shown(shown(option), question)
    }
    query, hits = readings[0].searched
    hits = [hit for hit in hits if hit.passage_id not in answering]
    sentences = [
        replace(own, passage=replace(own.passage, rank=hits.index(own.passage.hit)))
        for own in readings[0].sentences
        if own.passage.hit in hits
    ]
    if answering and sentences:
        rest = Reading(Searched(query, hits), sentences)
        yield _case(name, replace(question, answerable=False), [rest])._replace(is_made=True)


def fitted(cases: Sequence[Case]) -> ConfidenceModel:
    """Each option learns whether it is right. Those that the model prefers count most, since one of them is given."""
    cases = [case for case in cases if case.options]
    signals = list(cases[0].options[0])
    table = torch.tensor([[float(own[name]) for name in signals] for case in cases for own in case.options])
    right = torch.tensor([float(own) for case in cases for own in case.right])
    owner = torch.tensor([at for at, case in enumerate(cases) for _ in case.options])
    weights = torch.tensor([SETS[case.name][1] * (MADE if case.is_made else 1) for case in cases])

    def summed(values: torch.Tensor) -> torch.Tensor:
        return torch.zeros(len(cases)).index_add(0, owner, values)

    torch.manual_seed(0)
    linear = torch.zeros(len(signals), requires_grad=True)
    hidden = (0.1 * torch.randn(len(signals), UNITS)).requires_grad_()
    hidden_bias = torch.zeros(UNITS, requires_grad=True)
    output = (0.1 * torch.randn(UNITS)).requires_grad_()
    bias = torch.zeros((), requires_grad=True)
    parameters = [linear, hidden, hidden_bias, output, bias]
    optimiser = torch.optim.Adam(parameters, 0.03)
    has_right = summed(right) > 0
    for _ in range(400):
        logits = table @ linear + torch.tanh(table @ hidden + hidden_bias) @ output + bias
        shares = logits.exp() / summed(logits.exp())[owner]
        preferred = shares.detach() ** 2 / summed(shares.detach() ** 2)[owner]
        errors = torch.nn.functional.binary_cross_entropy_with_logits(logits, right, reduction="none")
        loss = weights @ summed(preferred * errors)
        loss -= 0.5 * weights[has_right] @ summed(shares * right)[has_right].log()
        loss += DECAY * (linear @ linear / 3 + (hidden**2).sum() + output @ output)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return ConfidenceModel(signals, BAR, *(parameter.detach().numpy() for parameter in parameters))


def held_out(cases: Sequence[Case]) -> Iterator[tuple[Case, float, bool]]:
    """Yield each case with the confidence of its best option, and whether that is right."""
    folds = np.cumsum([not case.is_made for case in cases]) % FOLDS  # a made case stays with its original
    for fold in range(FOLDS):
        model = fitted([case for case, own in zip(cases, folds, strict=True) if own != fold])
        for case in (case for case, own in zip(cases, folds, strict=True) if own == fold and not case.is_made):
            confidences = model.of(case.options) if case.options else np.zeros(1)
            yield case, confidences.max(), bool(case.options) and case.right[confidences.argmax()]


def report(cases: Sequence[Case]) -> None:
    by_set = defaultdict(list)
    for case, confidence, is_right in held_out(cases):
        by_set[case.name.partition("-")[0]].append((case.answerable, confidence >= BAR, is_right))
    for name, rows in by_set.items():
        answerable, given, right = np.array(rows).T
        figures = (given & right)[answerable], right[given], ~given[~answerable]
        print(name, *(f"{100 * own.mean():.1f}" if len(own) else "-" for own in figures))


def main(data: Path, store: Path) -> None:
    cases = [case for name in SETS for case in cases_of(name, prepared(data, store, name), store)]
    report(cases)
    Path(graphsvc.answer.spans.__file__).with_name(CONFIDENCE_FILE).write_bytes(fitted(cases).to_bytes())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
