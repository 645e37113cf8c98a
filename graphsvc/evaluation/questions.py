"""Files of questions, and labelled data sets."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from graphsvc.evaluation.hipporag_questions import GoldPassage, gold_passages
from graphsvc.options.declaring import PathLike
from graphsvc.options.labelled import DatasetOptions, RouterOptions, TokenOptions
from graphsvc_core.errors import InputError, NotFoundError
from graphsvc_core.records import Failure
from graphsvc_core.text.keys import digest
from graphsvc_ingest.readers.decoding import reading, text_at
from graphsvc_ingest.readers.records import as_id, plain, take
from graphsvc_ingest.readers.tabular.json_file import read_values

_GOLD_FIELDS = ("gold", "gold_ids", "gold_documents", "gold_document_ids", "document_ids")


@dataclass(frozen=True, slots=True)
class LabelledQuestion:
    """`gold` holds ids of documents; `evidence` holds sentences."""

    id: str
    text: str
    gold: frozenset[str] = frozenset()
    evidence: tuple[str, ...] = ()
    gold_passages: tuple[GoldPassage, ...] = ()
    answers: tuple[str, ...] = ()
    previous: tuple[str, ...] = ()  # the earlier questions of a follow-up
    answerable: bool = True

    @property
    def has_gold(self) -> bool:
        return bool(self.gold or self.gold_passages)


@dataclass(frozen=True, slots=True)
class Dataset:
    """Its `unanswerable` questions, which the documents do not cover, count only towards a precision."""

    name: str
    queries: list[LabelledQuestion]
    corpus: Path | None
    unanswerable: list[LabelledQuestion] = field(default_factory=list)

    def sampled(self, count: int | None) -> "Dataset":
        """The same questions each time. A smaller sample is part of a larger one."""
        if count is None:
            return self
        queries = sorted(self.queries, key=lambda query: digest(query.id))[:count]
        others = sorted(self.unanswerable, key=lambda query: digest(query.id))
        return replace(self, queries=queries, unanswerable=others[: len(others) * len(queries) // len(self.queries)])

    def require_answers(self) -> None:
        if bare := [query.id for query in self.queries if not query.answers]:
            raise InputError(f'The question {bare[0]!r} of {self.name} has no gold answer. List some in "answers".')


def read_queries(path: Path) -> Iterator[LabelledQuestion | Failure]:
    """One item for each line that is not blank. A question without an id gets its number."""
    if not path.is_file():
        raise NotFoundError(f"There is no file at {path}. Check the path.")
    with reading(path):
        for number, (value, place, _) in enumerate(read_values(path), 1):
            try:
                yield replace(value, id=str(number)) if isinstance(value, Failure) else _query(value, str(number))
            except InputError as error:
                yield Failure(str(number), error.code, f"{place}: {error}")


def read_dataset(path: PathLike, options: DatasetOptions) -> Dataset:
    """The questions that a command is to use. Training can do with gold answers in place of gold documents."""
    trains = isinstance(options, RouterOptions | TokenOptions)
    dataset = load_dataset(Path(path).expanduser(), options.split, answers_suffice=trains).sampled(options.limit)
    if getattr(options, "answers", True) or getattr(options, "uncertainty", False):
        dataset.require_answers()
    return dataset


def load_dataset(path: Path, split: str, *, answers_suffice: bool = False) -> Dataset:
    """A folder in the BEIR layout, or one JSON Lines file whose questions carry their gold document ids."""
    beir = path.is_dir()
    queries = {}
    for query in read_queries(path / "queries.jsonl" if beir else path):
        if isinstance(query, Failure):
            raise InputError(query.message)
        if query.id in queries:
            raise InputError(f"Two questions in {path} have the id {query.id!r}. Give each its own.")
        queries[query.id] = query
    if beir:
        gold = _read_qrels(path / "qrels", split)
        if unknown := sorted(gold.keys() - queries.keys()):
            raise InputError(f"The {split} split names the question {unknown[0]!r}, which queries.jsonl lacks.")
        labelled = [replace(query, gold=frozenset(gold[id])) for id, query in queries.items() if id in gold]
    else:
        labelled = [query for query in queries.values() if query.answerable]
    if bare := [query.id for query in labelled if not (query.has_gold or (answers_suffice and query.answers))]:
        raise InputError(f'The question {bare[0]!r} in {path} has no gold documents. List their ids in "gold".')
    if not labelled:
        raise InputError(f"There are no labelled questions in {path}.")
    if beir:
        return Dataset(path.resolve().name, labelled, path / "corpus.jsonl")
    return Dataset(path.stem, labelled, None, [query for query in queries.values() if not query.answerable])


def _query(value: object, number: str) -> LabelledQuestion:
    fields = plain({"text": value} if isinstance(value, str) else value)
    if not isinstance(fields, dict):
        raise InputError('expected an object with "text" or "question".')
    nested = take(fields, "metadata")
    id = take(fields, None, ("_id", "id"))
    text = take(fields, None, ("text", "question", "query"))
    if not isinstance(text, str):
        raise InputError('it has no "text" or "question" that is a string.')
    fields = {**(nested if isinstance(nested, dict) else {}), **fields}
    gold = _as_list(take(fields, None, _GOLD_FIELDS))
    evidence = _as_list(take(fields, "evidence"))
    sentences = tuple(sentence for sentence in evidence if isinstance(sentence, str))
    return LabelledQuestion(
        number if id is None else as_id(id),
        text,
        frozenset(map(as_id, gold)),
        sentences,
        () if gold else gold_passages(fields),
        _answers(fields),
        tuple(text for text in _as_list(take(fields, "previous")) if isinstance(text, str)),
        take(fields, "answerable") is not False,
    )


def _answers(fields: dict[str, Any]) -> tuple[str, ...]:
    given = [*_as_list(take(fields, None, ("answers", "answer"))), *_as_list(take(fields, "answer_aliases"))]
    texts = (("yes" if item else "no") if isinstance(item, bool) else item for item in given)
    return tuple(str(text) for text in texts if isinstance(text, str | int | float) and str(text).strip())


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _read_qrels(folder: Path, split: str) -> dict[str, set[str]]:
    path = folder / f"{split}.tsv"
    if not path.is_file():
        others = ", ".join(sorted(file.stem for file in folder.glob("*.tsv"))) or "none"
        raise NotFoundError(f"There is no split {split!r} in {folder} (it has: {others}). Set --split.")
    gold = defaultdict(set)
    with reading(path), text_at(path) as file:
        rows = [(number, line.strip().split("\t")) for number, line in enumerate(file, 1) if line.strip()]
        for number, cells in rows:
            try:
                query, document, score = (cell.strip().strip('"') for cell in cells)
                if float(score) > 0:
                    gold[query].add(document)
            except ValueError:
                if number != rows[0][0]:  # the header
                    raise InputError(
                        f"line {number} is not a question id, a document id and a score, with tabs between."
                    ) from None
    return gold
