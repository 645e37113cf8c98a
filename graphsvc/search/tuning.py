"""The constants of the `graph` mode. bench/tune.py fits them on dev splits; docs/method.md says where each acts."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Tuning:
    # How strongly an entity leads to a passage. A mention of a name counts 1.
    about: float = 21.0
    phrase: float = 0.3
    repeat: float = 0.5  # for each passage of a document but the one with its best link
    synonym: float = 1.0  # at a score of 1; 0 switches synonym edges off
    synonym_sharpness: float = 2.0

    # Seeds.
    seed_cosine: float = 0.5
    seed_link: float = 0.3
    seed_temperature: float = 0.12
    seed_passages: int = 20
    entity_restart: float = 0.2  # the share of restarts that go to the question's entities

    # The walk.
    damping: float = 0.7  # from passage to passage, which is two edges
    rounds: int = 5  # 0 switches the walk off
    threshold: float = 1.5e-3
    steering: float = 3.0
    backtrack: float = 0.1  # weight of leaving a passage by its subject or by an entity of the question
    fact: float = 1.0  # 0 switches fact edges off
    fact_share: float = 0.2
    fact_cue: float = 4.0
    candidates: int = 50

    # Chains.
    beam: int = 4
    length: int = 3
    covered: float = 2.0
    plain_terms: float = 1.0  # the weight of the question's words that are in no name
    first_cosine: float = 0.5
    first_link: float = 0.3
    step_terms: float = 1.0
    step_cosine: float = 0.3
    step_link: float = 0.5
    step_bridge: float = 0.5
    step_cue: float = 0.2
    step_subject: float = 1.0
    step_walk: float = 0.05
    step_same_document: float = 0.05  # a cost
    step_cost: float = 0.625
    temperature: float = 0.08
    decay: float = 0.8
    walk_share: float = 0.3  # of a passage's final score; the chains give the rest
