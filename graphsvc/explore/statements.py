"""From the names that a user gives to a statement of curation, checked against the graph as it is."""

from collections.abc import Sequence

from graphsvc.explore.entities import aliases_of, matching_entities, resolve_entity
from graphsvc.explore.facts import stored_facts
from graphsvc.explore.typing import Types
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.names import entities_named
from graphsvc.snapshot.view import View
from graphsvc_core.curation import Statement
from graphsvc_core.errors import NotFoundError, UsageError
from graphsvc_core.text.keys import entity_id, name_key
from graphsvc_core.text.tokens import storable

# How many names each takes, and what its value is.
ACTIONS = {
    "merge": (2, ""),
    "split": (2, ""),
    "hide": (1, ""),
    "type": (1, "type"),
    "rename": (1, "new name"),
    "remove-fact": (2, "predicate"),
}
_LONGEST_NAME = 200  # characters


def make_statements(stored: View, action: str, names: list[str], value: str | None) -> list[Statement]:
    """Return the user's statement; and the same of each short name by which the store has what the user is shown."""
    if action not in ACTIONS:
        raise UsageError(f"There is no action {action[:50]!r}. Use one of: {', '.join(ACTIONS)}.")
    count, needs = ACTIONS[action]
    if len(names) != count or bool(value) != bool(needs):
        raise UsageError(
            f"{action} takes {('one name', 'two names')[count - 1]} and {f'a {needs}' if needs else 'no value'}."
        )
    if action == "split":
        return [_split(stored, *names)]
    view = stored if action == "merge" else stored.with_bearers()
    snapshot = view.snapshot
    rows = [resolve_entity(view, name, strictly=True) for name in names]
    value = value or ""
    if action == "merge" and rows[0] == rows[1]:
        raise UsageError(f"{names[0]!r} and {names[1]!r} are one entity already.")
    if action == "remove-fact":
        return _removals(view, rows[0], value, rows[1])
    if action == "type":
        value = view.derived(Types).checked(value)
    if action == "rename":
        value = _new_name(view, rows[0], value)
    if action == "hide":
        rows += snapshot.short_names(rows[0])
    return [_statement(snapshot, action, rows, value)]


def _statement(snapshot: Snapshot, action: str, rows: Sequence[int], value: str) -> Statement:
    names = tuple(map(snapshot.name, rows))
    return Statement(action, names, tuple(map(snapshot.entity_id, rows)), value)  # type: ignore[arg-type]


def _new_name(view: View, entity: int, given: str) -> str:
    name = " ".join(storable(given).split())
    if not any(map(str.isalnum, name_key(name))) or len(name) > _LONGEST_NAME:
        raise UsageError(f"A new name needs a letter or a digit, and has at most {_LONGEST_NAME} characters.")
    if set(entities_named(view.snapshot, name)) - {entity}:
        raise UsageError(f"Another entity is called {name!r}. To make the two one, use `graphsvc curate merge`.")
    return name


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


def _removals(view: View, subject: int, predicate: str, object: int) -> list[Statement]:
    snapshot = view.snapshot
    positions = snapshot.entity_facts[subject]
    facts = snapshot.facts.values[positions]
    between = positions[(facts["subject"] == subject) & (facts["object"] == object)]
    predicates = [snapshot.fact(position)[1] for position in between.tolist()]
    stored = stored_facts(snapshot, between)
    subjects = snapshot.segment.entity_rows(stored["subject"]).tolist()
    objects = snapshot.segment.entity_rows(stored["object"]).tolist()
    found = {
        (first, second): own
        for first, own, second in sorted(zip(subjects, predicates, objects, strict=True), reverse=True)
        if name_key(own) == name_key(predicate)
    }
    if found:
        return [_statement(snapshot, "remove-fact", ends, own) for ends, own in found.items()]
    known = sorted(set(predicates))
    fix = f"It has: {', '.join(map(repr, known[:10]))}." if known else "List them with `graphsvc facts`."
    raise NotFoundError(
        f"The graph has no such fact from {snapshot.name(subject)!r} to {snapshot.name(object)!r}. {fix}"
    )
