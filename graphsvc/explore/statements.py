"""From the names that a user gives to a statement of curation, checked against the graph as it is."""

from graphsvc.explore.entities import aliases_of, matching_entities, resolve_entity
from graphsvc.explore.typing import Types
from graphsvc.snapshot.names import entities_named
from graphsvc.snapshot.view import View
from graphsvc_core.curation import Statement
from graphsvc_core.errors import NotFoundError, UsageError
from graphsvc_core.text.keys import entity_id, name_key

# How many names each takes, and what its value is.
ACTIONS = {"merge": (2, ""), "split": (2, ""), "hide": (1, ""), "type": (1, "type"), "remove-fact": (2, "predicate")}


def make_statement(view: View, action: str, names: list[str], value: str | None) -> Statement:
    if action not in ACTIONS:
        raise UsageError(f"There is no action {action[:50]!r}. Use one of: {', '.join(ACTIONS)}.")
    count, needs = ACTIONS[action]
    if len(names) != count or bool(value) != bool(needs):
        raise UsageError(
            f"{action} takes {('one name', 'two names')[count - 1]} and {f'a {needs}' if needs else 'no value'}."
        )
    if action == "split":
        return _split(view, *names)
    snapshot = view.snapshot
    rows = [resolve_entity(view, name, strictly=True) for name in names]
    spelt = tuple(map(snapshot.name, rows))
    ids = tuple(map(snapshot.entity_id, rows))
    if action == "merge" and rows[0] == rows[1]:
        raise UsageError(f"{names[0]!r} and {names[1]!r} are one entity already.")
    if action == "type":
        value = view.derived(Types).checked(value or "")
    if action == "remove-fact":
        value = _stated(view, rows[0], value or "", rows[1])
    return Statement(action, spelt, ids, value or "")  # type: ignore[arg-type]


def _split(view: View, a: str, b: str) -> Statement:
    """By the names themselves, which may both be aliases. Two entities are kept from being synonyms."""
    snapshot = view.snapshot
    ends = []
    for name in (a, b):
        row = matching_entities(view, name)[0]
        own = [alias for alias in aliases_of(snapshot, row) if name_key(alias) == name_key(name)]
        is_alias = bool(own) and not entities_named(snapshot, name)
        ends.append((own[0], entity_id(own[0])) if is_alias else (snapshot.name(row), snapshot.entity_id(row)))
    (first, first_id), (second, second_id) = ends
    if first_id == second_id:
        raise UsageError(f"{a!r} and {b!r} are one name, which cannot be split. Give an entity and one of its aliases.")
    return Statement("split", (first, second), (first_id, second_id))


def _stated(view: View, subject: int, predicate: str, object: int) -> str:
    snapshot = view.snapshot
    positions = snapshot.entity_facts[subject]
    facts = snapshot.facts.values[positions]
    between = positions[(facts["subject"] == subject) & (facts["object"] == object)]
    known = sorted({snapshot.fact(position)[1] for position in between.tolist()})
    for own in known:
        if name_key(own) == name_key(predicate):
            return own
    fix = f"It has: {', '.join(map(repr, known[:10]))}." if known else "List them with `graphsvc facts`."
    raise NotFoundError(
        f"The graph has no such fact from {snapshot.name(subject)!r} to {snapshot.name(object)!r}. {fix}"
    )
