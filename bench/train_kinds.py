"""The part of train.py that fits the model of a question's kinds.

It learns from the model-written questions in wordings/, and from dev questions as further ones of no kind.
spaCy's parser labels their tense.
"""

import random
from pathlib import Path

import numpy as np
import spacy
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from spacy.tokens import Doc

import graphsvc.search.query
from graphsvc.evaluation.questions import load_dataset
from graphsvc.search.query.kinds import KINDS_FILE, LIKELY, Kinds, KindsModel, kind_clues, question_vector
from graphsvc_core.models.encoders.loading import default_encoder
from graphsvc_core.settings import load_settings
from graphsvc_ingest.extractors import DEFAULT_SPACY_MODEL
from graphsvc_router.tables import Table

WORDINGS = Path(__file__).with_name("wordings")
TIMELESS = ("contractnli", "covidqa", "doc2dial", "handbook", "obliqa")  # none of whose questions is about the past
OTHERS = ("hotpotqa", "musique", "news", "nq", "tatqa", "xquad-de")
FROM_EACH_SET = 80
BARE_SUBJECT = 0.45  # how broad a subject with no question is. The collection decides such a one
# Chosen by cross-validation.
VECTOR_SCALE = 5
C = 0.1
LEAST_WEIGHT = 1100  # of all the examples of one kind
UNKNOWN = np.nan
ANY_TIME = dict.fromkeys(("past", "change", "earliest", "latest"), UNKNOWN)


def train_kinds(data: Path) -> None:
    texts, labels = _examples(data)
    encoder = default_encoder(load_settings())
    vectors = np.array([question_vector(encoder, text) for text in texts])
    counter = CountVectorizer(analyzer=kind_clues, min_df=2, binary=True)
    table = sparse.hstack([counter.fit_transform(texts), vectors]).tocsr()
    names = counter.get_feature_names_out()
    models = []
    for kind, shares in zip(Kinds._fields, labels.T, strict=True):
        known = np.flatnonzero(~np.isnan(shares))
        said = np.zeros(len(shares), bool)
        for seen, unseen in KFold(5, shuffle=True, random_state=0).split(known):
            model = _fitted(table[known[seen]], shares[known[seen]], len(names))
            said[known[unseen]] = model.predict_proba(table[known[unseen]])[:, 1] >= LIKELY
        print(f"{kind}: cross-validated, {said[shares == 1].mean():.1%} found, {said[shares == 0].mean():.1%} false")
        models.append(_fitted(table[known], shares[known], len(names)))
    weights = np.array([model.coef_[0] for model in models]).T
    by_clue = Table.of(dict(zip(names, weights, strict=False)), len(models))
    model = KindsModel(
        Table(by_clue.keys, by_clue.values.astype(np.float16)),
        np.float32(weights[len(names) :]),
        np.float32([model.intercept_[0] for model in models]),
    )
    Path(graphsvc.search.query.__file__).with_name(KINDS_FILE).write_bytes(model.to_bytes())


def _examples(data: Path) -> tuple[list[str], np.ndarray]:
    """Return the questions, and by [question, kind] how far each is of it."""
    by_file = {
        "plain": Kinds(),
        "broad": Kinds(broad=1, members=UNKNOWN, **ANY_TIME),
        "subjects": Kinds(broad=BARE_SUBJECT),
        "past": Kinds(past=1, change=UNKNOWN),
        "earliest": Kinds(past=1, earliest=1, leaning=UNKNOWN),
        "latest": Kinds(latest=1, leaning=UNKNOWN),
        "change": Kinds(change=1),
        "leaning": Kinds(leaning=1, members=UNKNOWN, number=UNKNOWN, **ANY_TIME),
        "list": Kinds(members=1, broad=UNKNOWN, leaning=UNKNOWN),
        "count": Kinds(number=1, leaning=UNKNOWN),
    }
    examples = {}
    for name, kinds in by_file.items():
        examples |= dict.fromkeys((WORDINGS / f"{name}.txt").read_text(encoding="utf-8").splitlines(), kinds)
    chance = random.Random(0)
    for name in (*TIMELESS, *OTHERS):
        questions = [question.text for question in load_dataset(data / name, "dev").queries]
        kinds = Kinds(members=UNKNOWN, number=UNKNOWN, **({} if name in TIMELESS else ANY_TIME))
        examples |= dict.fromkeys(chance.sample(questions, min(FROM_EACH_SET, len(questions))), kinds)
    parsed = spacy.load(DEFAULT_SPACY_MODEL, disable=["ner"]).pipe(examples)
    labels = [kinds._replace(bygone=_is_bygone(doc)) for kinds, doc in zip(examples.values(), parsed, strict=True)]
    return list(examples), np.array(labels)


def _is_bygone(question: Doc) -> bool:
    """Whether the parser finds the main verb of the last sentence in the past or the perfect."""
    verb = list(question.sents)[-1].root
    auxiliaries = [child for child in verb.children if child.dep_ in ("aux", "auxpass")]
    is_perfect = verb.tag_ == "VBN" and any(word.lemma_ == "have" for word in auxiliaries)
    return is_perfect or any(word.tag_ == "VBD" for word in auxiliaries or [verb])


def _fitted(table: sparse.csr_matrix, shares: np.ndarray, clue_count: int) -> LogisticRegression:
    """Each clue is first scaled by its naive Bayes ratio (Wang and Manning 2012), so that a telling word stands out.

    A classifier takes no share as a label, so each question is given as of the kind and as not, with weights.
    """
    with_kind, without = (1 + own @ table[:, :clue_count] for own in (shares, 1 - shares))
    ratios = np.abs(np.log(with_kind / with_kind.sum()) - np.log(without / without.sum()))
    scales = np.append(ratios, np.full(table.shape[1] - clue_count, VECTOR_SCALE))
    weights = np.concatenate([max(2, LEAST_WEIGHT / shares.sum()) * shares, 1 - shares])  # a kind is rare
    rows = np.flatnonzero(weights)
    model = LogisticRegression(C=C, solver="liblinear")
    model.fit(table.multiply(scales).tocsr()[rows % len(shares)], rows < len(shares), sample_weight=weights[rows])
    model.coef_ *= scales
    return model
