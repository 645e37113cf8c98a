"""The constants of the `graph` mode, chosen on dev splits.

The ranker was trained with these values. After a change, run bench/train.py.
"""

from dataclasses import dataclass

from graphsvc.snapshot.graph import LinkWeights


@dataclass(frozen=True, slots=True)
class Tuning:
    links: LinkWeights = LinkWeights()  # noqa: RUF009

    # Seeds.
    seed_cosine: float = 0.5  # beside BM25, which counts 1
    seed_link: float = 0.3  # for a link from an entity of the question
    seed_temperature: float = 0.12  # of the softmax that shares restarts among the seeds
    seed_passages: int = 20
    entity_restart: float = 0.2  # the share of restarts that go to the question's entities

    # The walk.
    damping: float = 0.7  # from passage to passage, which is two edges
    rounds: int = 5  # 0 switches the walk off
    threshold: float = 1.5e-3  # the mass that a node must hold to be pushed
    steering: float = 3.0  # how much the walk prefers passages that match what is still asked
    backtrack: float = 0.1  # weight of leaving a passage by its subject or by an entity of the question
    fact: float = 1.0  # 0 switches fact edges off
    fact_share: float = 0.2  # of an entity's facts, beside its passages, which weigh 1
    fact_cue: float = 4.0  # extra weight of a fact whose predicate is asked for

    # Chains, and the candidates that they are made of.
    candidates: int = 45  # the walk's best passages
    matching: int = 35  # those that would be the best seeds
    neighbours: int = 15  # of those, in their documents
    nearest: int = 8  # by cosine
    in_scope: int = 16  # by the subject, in the documents of the question's scope
    meeting: int = 10  # at the best meetings; 0 switches meetings off
    beam: int = 4
    length: int = 4  # 1 switches chains off
    walk_share: float = 0.03  # of a final score. It keeps the walk's best in sight where the ranker is sure and wrong
    hub_meeting: float = 4.0  # what the best meeting of two hubs adds to a score, at most
