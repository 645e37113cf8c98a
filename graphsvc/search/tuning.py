"""The constants of the `graph` mode. bench/tune.py fits them on dev splits; docs/method.md says where each acts."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Tuning:
    # How strongly an entity leads to a passage. A mention of a name counts 1.
    about: float = 21.0  # for a passage whose subject it is
    phrase: float = 0.3  # for a common noun phrase
    repeat: float = 0.5  # for each passage of a document but the one with its best link
    synonym: float = 1.0  # at a score of 1; 0 switches synonym edges off
    synonym_sharpness: float = 1.3  # how fast a synonym's weight falls with its score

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
    candidates: int = 50  # the walk's best passages, from which chains are built

    # Chains: the gains of a first passage, and of each further step.
    beam: int = 4
    length: int = 3
    covered: float = 2.0  # how much a word's score in the chain cancels its score in a next passage
    plain_terms: float = 0.67  # the weight of the question's words that are in no name
    first_cosine: float = 0.6
    first_link: float = 0.3
    step_terms: float = 1.0
    step_cosine: float = 0.3
    step_link: float = 0.33  # from an entity of the question that the chain has not used
    step_bridge: float = 0.5  # from an entity of the chain
    step_cue: float = 0.2  # extra for a bridge whose predicate is asked for
    step_subject: float = 1.0  # for a bridge that is its passage's own subject
    step_walk: float = 0.05  # for PageRank
    step_same_document: float = 0.05  # a cost
    step_cost: float = 0.625
    temperature: float = 0.08  # of the softmax over chains
    decay: float = 0.8  # for each place further down a chain
    walk_share: float = 0.45  # of a passage's final score; the chains give the rest
