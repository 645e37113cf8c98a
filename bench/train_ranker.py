"""The part of train.py that fits the two rankers, and the router's decision between them."""

import json
import random
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from dev_sets import ALIKE, DOCUMENTS, PATHS
from ranker_fitting import TUNING, Case, fit_ranker

import graphsvc.search.ranker
from graphsvc.collection import Collection
from graphsvc.evaluation.metrics import holders
from graphsvc.evaluation.questions import load_dataset
from graphsvc.search.graph.candidates import find_candidates
from graphsvc.search.query.reading import read_query
from graphsvc.search.ranker.chains import find_chains
from graphsvc.search.ranker.judging import choose_judged, texts_to_judge, with_opinions
from graphsvc.search.ranker.network import DEEP_RANKER_FILE, RANKER_FILE, Ranker
from graphsvc.search.ranker.signals import measure_signals
from graphsvc.search.routing.outlook import outlook_of
from graphsvc.snapshot.arrays import top
from graphsvc_core.models.judge import Judge
from graphsvc_core.settings import load_settings
from graphsvc_core.text.keys import digest
from graphsvc_router.curves import Outcome

PACKAGE = Path(graphsvc.search.ranker.__file__).parent
LOWER_CASE = 0.3  # the share of questions that are trained on without their capitals
# Of a set as a whole. Those that are nearly solved have less to teach.
WEIGHTS = {"2wiki-dev": 0.8, "2wiki-dev-untitled": 1.0, "hotpotqa": 2.0, "musique": 2.4, "news": 1.8, "nq": 1.5}
WEIGHTS |= dict.fromkeys(PATHS, 0.35) | dict.fromkeys(ALIKE, 0.08) | {"minutes": 0.6, "handbook": 0.6}
ANCHOR = 1.0  # for the sets of documents, whose few questions a network would learn by heart
JUDGED_QUESTIONS = 70  # of each set. The others teach the deep ranker through the first one's weights
JUDGED_GENERATED = 12


class Asked(NamedTuple):
    """A case, with the question and the candidates as the judge would read them."""

    case: Case
    question: str
    passages: list[str]


class Opinions:
    """The judge's logits, which are kept in a file because they take most of the time of training."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._known = json.loads(file.read_bytes()) if file.exists() else {}
        self._judge = Judge(None)

    def judged(self, asked: Asked, ranker: Ranker) -> Case:
        """Return the case as the route `deep` has it, after `ranker` has chosen what the judge reads."""
        signals = asked.case.signals
        chosen = choose_judged(signals, find_chains(signals, ranker, TUNING).scores)
        passages = {digest(asked.question, asked.passages[at]): asked.passages[at] for at in chosen}
        new = [key for key in passages if key not in self._known]
        logits = self._judge.logits(asked.question, [passages[key] for key in new])
        self._known |= zip(new, logits.tolist(), strict=True)
        logits = np.array([self._known[digest(asked.question, asked.passages[at])] for at in chosen])
        return asked.case._replace(signals=with_opinions(signals, chosen, logits))

    def save(self) -> None:
        self._file.write_text(json.dumps(self._known))


def train_rankers(
    sets: Mapping[str, Path], store: Path, leave_out: Sequence[str], base: Ranker | None
) -> list[Outcome]:
    """Write both rankers, and return how each question fares with the judge and without it.

    `sets` has the folder of each data set, by the name of its collection. For each of `leave_out`, two rankers that
    have not seen the sets whose names begin so are written into STORE/left-out/NAME. A `base` is adapted.
    """
    asked = {name: questions_of(name, folder, store) for name, folder in sets.items()}
    opinions = Opinions(store / "opinions.json")
    outcomes = _train(asked, base, opinions, PACKAGE)
    for unseen in leave_out:
        folder = store / "left-out" / unseen
        folder.mkdir(parents=True, exist_ok=True)
        _train({name: own for name, own in asked.items() if not name.startswith(unseen)}, base, opinions, folder)
    return outcomes


def _train(asked: Mapping[str, list[Asked]], base: Ranker | None, opinions: Opinions, folder: Path) -> list[Outcome]:
    ranker = fit_ranker([each.case for own in asked.values() for each in own], base)
    (folder / RANKER_FILE).write_bytes(ranker.to_bytes())
    chooser = Ranker.from_bytes((PACKAGE / RANKER_FILE).read_bytes())  # one for all, so that opinions are reused
    pairs = {}
    for name, own in asked.items():
        count = JUDGED_GENERATED if name in (*PATHS, *ALIKE) else JUDGED_QUESTIONS
        sample = random.Random(0).sample(own, min(count, len(own)))
        weight = WEIGHTS.get(name, 1) / len(sample)
        pairs[name] = [(each.case, opinions.judged(each, chooser)._replace(weight=weight)) for each in sample]
        opinions.save()
    deep = fit_ranker([judged for own in pairs.values() for _, judged in own], ranker, is_deep=True)
    (folder / DEEP_RANKER_FILE).write_bytes(deep.to_bytes())

    outcomes = []
    for name, own in pairs.items():
        if name in (*PATHS, *ALIKE):
            continue
        for case, judged in own:
            outlook = outlook_of(case.signals, find_chains(case.signals, ranker, TUNING).scores)
            outcomes.append(Outcome(outlook, recall(deep, judged), recall(ranker, case)))
        judged_recall, plain_recall = 100 * np.mean([outcome[1:] for outcome in outcomes[-len(own) :]], axis=0)
        print(f"{folder.name}: {name} {plain_recall:.1f}, deep {judged_recall:.1f}", flush=True)
    return outcomes


def questions_of(name: str, folder: Path, store: Path) -> list[Asked]:
    """Measure the signals of every dev question of one set."""
    with closing(Collection(load_settings(store=str(store), collection=name))) as collection:
        view = collection.revision().view
    questions = load_dataset(folder, "dev").queries
    weight = WEIGHTS.get(name, 1) / len(questions)
    anchor = ANCHOR if name in DOCUMENTS else 0
    hit_of = cache(lambda passage: view.snapshot.hit(passage, 0))
    chance = random.Random(0)
    asked = []
    for question in questions:
        text = question.text.lower() if chance.random() < LOWER_CASE else question.text
        query = read_query(view, text, "graph", question.previous)
        candidates = find_candidates(view.graph, query, TUNING)
        pieces = holders(question, [hit_of(passage) for passage in candidates.passages.tolist()])
        gold = np.array(sorted([at in piece for at in range(len(candidates))] for piece in pieces))
        case = Case(measure_signals(view.snapshot, query, candidates), gold, weight, anchor)
        asked.append(Asked(case, *texts_to_judge(view.snapshot, query, candidates.passages)))
    return asked


def recall(ranker: Ranker, case: Case) -> float:
    """Return the mean of Recall@1 to Recall@5, from 0 to 1. It varies less by chance than Recall@5 does."""
    best = top(find_chains(case.signals, ranker, TUNING).scores, 5)
    return float(np.maximum.accumulate(case.gold[:, best], axis=1).mean())
