"""The user's schema, with the real parser."""

import pytest

from graphsvc import InputError
from graphsvc_core.predicates import normal_predicate
from graphsvc_core.stores.neo4j.values import value_properties
from support import both_stores, exported

SCHEMA = """
[entities]
Wind-Farm = "a group of turbines"

[relations.FOUNDED]
means = "started an organization"
from = "Person"
to = "organization"
wordings = ["set up"]
"""
TEXTS = {
    "Tern Glass Company": "The Tern Glass Company makes bottles. The company was founded by Maud Ferris in 1902.",
    "Osric Pell": "Osric Pell is a chemist. Osric Pell established the Pell Dye Company. He spent $2.5 million.",
    "Hedda Brannigan": "Hedda Brannigan did not found the Sallow Rope Company. She joined the Tern Glass Company.",
    "Gannet Reach": "Gannet Reach is an offshore wind farm. Ivo Marsh set up the Gannet Trust.",
}
FOUNDINGS = {
    ("Maud Ferris", "Tern Glass Company"),
    ("Osric Pell", "Pell Dye Company"),
    ("Ivo Marsh", "Gannet Trust"),
}
RECORDS = [{"id": title, "title": title, "text": text} for title, text in TEXTS.items()]


@pytest.fixture
def schema(tmp_path):
    (path := tmp_path / "schema.toml").write_text(SCHEMA, "utf-8-sig")
    return path


def foundings(graph):
    rows = [row for row in exported(graph, "fact") if row["relation"]]
    return {(row["subject"], row["object"])[:: -1 if row["inverse"] else 1] for row in rows}


@both_stores
def test_wordings_are_mapped_in_their_direction_whenever_the_schema_came(new_graph, schema, tmp_path):
    first, late = new_graph(extractor="parser"), new_graph("late", extractor="parser")
    first.add(RECORDS, schema=schema)
    assert foundings(first) == FOUNDINGS
    assert [entity.name for entity in first.entities(type="wind_farm")] == ["Gannet Reach"]
    assert {fact.relation for fact in first.facts(relation="FOUNDED").facts} == {"founded"}
    assert first.facts(relation="founded", filter={"id": "Osric Pell"}).total == 1

    late.add(RECORDS)
    plain = list(late.export())
    assert late.rebuild(schema=schema).usage["passages_extracted"] == 0
    assert list(late.export()) == list(first.export())
    (tmp_path / "empty.toml").write_text("")
    late.rebuild(schema=tmp_path / "empty.toml")
    assert list(late.export()) == plain


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[entities]\n"a`) DETACH DELETE (n" = "x"', "cannot be a name"),
        ('[entities]\npassage = "x"', "uses the name 'passage'"),
        ("[relations.mentions]", "uses the name 'mentions'"),
        ('[relations.owns]\nfrom = "persn"', "Did you mean 'person'"),
        ('[relations.owns]\nform = "person"', "has the key 'form'"),
        ("entities: [ship]", "not TOML"),
    ],
)
def test_a_schema_that_is_wrong_is_refused_before_anything_is_stored(graph, store, tmp_path, text, cause):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        graph.add(RECORDS, schema=tmp_path / "bad.toml")
    assert store.head() is None


def test_the_wordings_of_one_relation_share_a_name():
    wordings = ("directed", "directs", "is the director of", "was originally directed by", "director")
    assert [tuple(normal_predicate(own)) for own in wordings] == [("directed", at > 2) for at in range(5)]
    assert normal_predicate("never directed").name != "directed" != normal_predicate("allegedly directed").name
    assert normal_predicate("is the mother of").name == "mother_of"


def test_a_name_with_a_number_is_no_value():
    assert value_properties("40 tonnes") == {"value": 40, "unit": "tonnes"}
    assert value_properties("3 Mills") == value_properties("Apollo 13") == value_properties("03/04/2020") == {}
