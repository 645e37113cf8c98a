import pytest

from graphsvc_router.features import GROUPS, RATINGS, TRIPLES, VIEWS, Corpus, Name, Sources, features_of, group_of
from graphsvc_router.form import form_model
from graphsvc_router.privacy import private_matter
from graphsvc_router.tables import Table


@pytest.mark.parametrize(
    ("question", "kind"),
    [
        ("How many boats does the yard own?", "count"),
        ("Is Skerrow on the coast?", "yesno"),
        ("Who is older, Ada Quill or Boris Tarn?", "comparative"),
        ("Which ships of the fleet were not built of oak?", "difference"),
        ("What is the longest pier in the county?", "superlative"),
        ("What was the third ship that the yard launched?", "ordinal"),
    ],
)
def test_a_plain_question_gets_its_type(question, kind):
    shares = form_model().classify(question)[0]
    assert max(shares, key=shares.get) == kind


def test_a_nested_question_is_more_complex():
    one, two = (form_model().classify(f"Where was {who} born?")[1] for who in ("Ada Quill", "the author of Low Tide"))
    assert one < 0.5 < two


def test_a_table_gives_the_longest_names_and_what_it_lacks_is_missing():
    views = Table.of({"new york": [999], "york": [9], "oslo": [0], "the": [5]}, 1)
    tables = {VIEWS: views, TRIPLES: Table.of({"oslo": [99, float("nan")]}, 2)}
    features = features_of(Sources("Is New York the size of Oslo or Skerrow?", None, tables))
    assert [features[f"popularity.views_{which}"] for which in ("min", "mean", "max")] == [0, 1.5, 3]
    assert (features["graph.table_subject_max"], features["graph.table_object_max"]) == (2, None)
    assert {features[name] for name in features if group_of(name) in ("context", "knowledgability")} == {None}


@pytest.mark.parametrize("group", GROUPS)
def test_each_group_can_be_switched_off(group):
    assert set(map(group_of, features_of(Sources("Why?"), [group]))) == set(GROUPS) - {group}


@pytest.mark.parametrize(
    ("name", "is_subject", "coverage", "rating", "private"),
    [
        ("Winter Heron", False, 0.2, None, True),
        ("Spain", False, 0.2, None, False),
        ("Spain", True, 0.2, None, True),
        ("Spain", False, 0.9, None, True),
        ("Spain", False, 0.2, 10, True),
        ("Ada Lovelace", True, 0.9, 90, False),
        (None, False, 0.9, None, True),
        (None, False, 0.2, None, False),
    ],
)
def test_what_the_collection_knows_is_private_until_vouched_for(name, is_subject, coverage, rating, private):
    corpus = Corpus([Name(name, 1, 0, 0, is_subject)] if name else [], [], [1], [1], [coverage], [9], coverage, [], 0)
    tables = {RATINGS: Table.of({name.lower(): [rating]}, 1)} if rating else {}
    assert bool(private_matter(Sources("?", corpus, tables))) == private
