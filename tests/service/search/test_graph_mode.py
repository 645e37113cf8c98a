"""The graph does the work, and the paths that it shows are in the store."""

import json
from itertools import pairwise

import pytest

from graphsvc.search import revision
from graphsvc.search.graph.tuning import Tuning
from graphsvc.snapshot.graph import LinkWeights
from support import EXAMPLES, exported, found, invented_names

QUESTIONS = [json.loads(line) for line in (EXAMPLES / "questions.jsonl").read_text().splitlines()]
PEOPLE = invented_names(66)
# Passages that share the question's words and answer nothing. There are more than would be candidates anyway.
LOOK_ALIKES = [
    {"title": name, "text": f"{name} was a ship builder who was born in a small town."} for name in PEOPLE[:60]
]


@pytest.fixture(params=["names", "parser"])
def graph(request, new_graph):
    if request.param == "parser":
        request.getfixturevalue("spacy_pipeline")
    return new_graph(extractor=request.param)


@pytest.fixture
def without(new_graph, monkeypatch):
    """The same collection, searched with a part switched off."""

    def reopen(**off):
        monkeypatch.setattr(revision, "Tuning", lambda: Tuning(**off))
        return new_graph()

    return reopen


def test_the_graph_answers_the_example_questions_and_flat_search_does_not(graph):
    graph.index(EXAMPLES / "corpus")
    for question in QUESTIONS:
        assert set(question["gold"]) <= set(found(graph.search(question["text"])))
        assert not set(question["gold"]) <= set(found(graph.search(question["text"], mode="flat")))


def test_the_walk_finds_a_passage_that_shares_nothing_with_the_question(graph, without):
    ship = {"id": "ship", "title": "Grey Petrel", "text": "The Grey Petrel came from the yard of Zofia Wexcombe."}
    maker = {"id": "maker", "title": "Zofia Wexcombe", "text": "Zofia Wexcombe hailed from Skerrow."}
    graph.add([ship, maker, *LOOK_ALIKES])
    question = "In which town was the builder of the ship Grey Petrel born?"
    hit = {hit.document_id: hit for hit in graph.search(question).results}["maker"]
    assert [step.name for step in hit.path] == ["Grey Petrel", "Grey Petrel", "Zofia Wexcombe", "Zofia Wexcombe"]
    assert "maker" in found(graph.search(question.lower()))
    assert "maker" not in found(without(rounds=0).search(question))


@pytest.mark.parametrize(
    ("written", "title"),
    [("the NTA", "Northern Tidewater Authority"), ("Kelmouth Harbour Works", "Kelmouth Harbor Works")],
)
@pytest.mark.slow
def test_synonym_edges_bridge_two_spellings(graph, without, written, title):
    ship = {"id": "ship", "title": "Grey Petrel", "text": f"The Grey Petrel was made by {written}."}
    graph.add([ship, {"id": "maker", "title": title, "text": f"{title} began at Skerrow."}, *LOOK_ALIKES])
    question = "In which town was the builder of the ship Grey Petrel born?"
    hit = {hit.document_id: hit for hit in graph.search(question).results}["maker"]
    assert "synonym" in [step.edge for step in hit.path]
    assert "maker" not in found(without(links=LinkWeights(synonym=0)).search(question))


def test_fact_edges_choose_the_neighbour_that_the_question_asks_for(graph, without):
    roles = {
        "director": "directed",
        "producer": "produced",
        "editor": "edited",
        "composer": "composed",
        "narrator": "narrated",
        "designer": "designed",
    }
    crew = dict(zip(roles, PEOPLE[60:], strict=False))
    credits = " ".join(f"It was {verb} by {crew[role]}." for role, verb in roles.items())
    graph.add([{"id": "film", "title": "Night Ferry", "text": f"Night Ferry is a film. {credits}"}])
    graph.add([{"id": role, "title": name, "text": f"{name} was born in Skerrow."} for role, name in crew.items()])

    def solved(graph):
        return [
            role
            for role in roles
            if set(found(graph.search(f"Where was the {role} of Night Ferry born?", 2))) == {"film", role}
        ]

    assert solved(graph) == list(roles)
    for role in roles:
        question = f"Where was the {role} of Night Ferry born?"
        scores = ({h.document_id: h.score for h in own.search(question, 7).results} for own in (graph, without(fact=0)))
        with_facts, without_facts = (own[role] / sum(own[other] for other in roles) for own in scores)
        assert with_facts > 1.05 * without_facts


def test_a_misspelt_name_links_by_its_vector(graph):
    graph.index(EXAMPLES / "corpus")
    hit = graph.search("Who set up the Orlock Slipways Compagny?").results[0]
    assert (hit.path[0].kind, hit.path[0].name) == ("entity", "Orlock Slipway Company")


@pytest.mark.parametrize("written", ["grey petrle", "Grey Petreel", "grei petrel", "Grey Ptrel"])
@pytest.mark.slow
def test_a_name_that_is_one_edit_away_is_mended_in_any_case(graph, written):
    graph.index(EXAMPLES / "corpus")
    result = graph.search(f"where did the designer of the {written} grow up", 2, mode="graph")
    assert any(f"read {word!r} as" in result.reason for word in written.lower().split())
    hits = result.results
    assert {(hit.path[0].kind, hit.path[0].name) for hit in hits} == {("entity", "Grey Petrel")}
    assert "ilsa-marrowby" in [hit.document_id for hit in hits]


def test_an_ordinary_word_that_the_corpus_lacks_is_not_made_a_name(graph):
    graph.add([{"title": "Contact", "text": "Contact holds the customer records."}, "Lawyers sign each agreement."])
    assert "names no known entity" in graph.search("who approves a contract", mode="graph").reason
    assert "'contacct' as 'contact'" in graph.search("who runs contacct", mode="graph").reason


def test_an_untitled_passage_is_found_by_the_name_that_it_opens_with(graph):
    film = "The Girl from Skerrow is a comedy that was directed by Zofia Wexcombe."
    maker = "Zofia Marta Wexcombe (3 May 1901 - 1980) hailed from Kelmouth."
    graph.add([{"id": "film", "text": film}, {"id": "maker", "text": maker}, *LOOK_ALIKES])
    hits = graph.search("In which town was the director of The Girl from Skerrow born?", 2).results
    path = {hit.document_id: hit.path for hit in hits}["maker"]
    assert (path[0].name, path[1].edge, path[-1].edge) == ("The Girl from Skerrow", "about", "about")


def test_a_chain_of_four_passages_is_found(graph):
    texts = {
        "Grey Petrel": "The Grey Petrel was designed by Zofia Wexcombe.",
        "Zofia Wexcombe": "Zofia Wexcombe was educated at Tarn College.",
        "Tarn College": "Tarn College was founded by Odo Varga.",
        "Odo Varga": "Odo Varga was born in Skerrow.",
    }
    graph.add([*({"id": title, "title": title, "text": text} for title, text in texts.items()), *LOOK_ALIKES])
    question = "Where was the founder of the school that educated the designer of the Grey Petrel born?"
    hits = {hit.document_id: hit for hit in graph.search(question, mode="graph").results}
    assert [step.name for step in hits["Odo Varga"].path if step.kind == "passage"] == list(texts)
    assert set(hits) >= set(texts)


@pytest.mark.slow
def test_the_first_results_do_not_depend_on_how_many_are_asked_for(graph):
    graph.add([{"text": f"{name} was a ship builder."} for name in invented_names(150)])
    every = graph.search("Which ship builder was Arvo Ashgrove?", 150, mode="graph").results
    assert len({hit.passage_id for hit in every}) == 150
    assert [hit.score for hit in every] == sorted((hit.score for hit in every), reverse=True)
    assert graph.search("Which ship builder was Arvo Ashgrove?", 70, mode="graph").results == every[:70]


def test_a_known_name_that_the_extractor_missed_is_a_derived_step(graph):
    graph.add(
        [
            {"id": "note", "title": "Grey Petrel", "text": "drawn by zofia wexcombe."},
            {"id": "maker", "title": "Zofia Wexcombe", "text": "Hailed from Skerrow."},
        ]
    )
    paths = {
        hit.document_id: hit.path for hit in graph.search("Where is the designer of the Grey Petrel from?").results
    }
    mentioned = any(row["name"] == "zofia wexcombe" for row in exported(graph, "mention"))
    assert [step.derived for step in paths["maker"]] == [False, False, not mentioned, False]
    assert not mentioned or graph.stats().settings["extractor"] == "parser"


@pytest.mark.slow
def test_every_step_of_every_path_is_in_the_store(graph):
    graph.index(EXAMPLES / "corpus")
    graph.add([{"id": "lower case", "text": "a note on ilsa marrowby and the orlock slipway company, grey with age."}])
    entities = {row["id"]: row["name"] for row in exported(graph, "entity")}
    titles = {row["id"]: row["title"] for row in exported(graph, "document")}
    texts = {row["id"]: f"{titles[row['document_id']]} {row['text']}".lower() for row in exported(graph, "passage")}
    about = {(row["passage_id"], row["entity_id"]): row["about"] for row in exported(graph, "mention")}
    facts = {
        (row["passage_id"], row["subject"], row["predicate"], row["object"]): {row["subject_id"], row["object_id"]}
        for row in exported(graph, "fact")
    }
    synonyms = [{row["first_id"], row["second_id"]} for row in exported(graph, "synonym")]
    edges = set()
    for question in [
        *(question["text"] for question in QUESTIONS),
        "who kept bees",
        "Ilsa Marrowby",
        "Who runs the NTA?",
    ]:
        for hit in graph.search(question, 40).results:
            assert hit.path[-1].id == hit.passage_id
            assert all(
                entities[step.id] == step.name if step.kind == "entity" else step.id in texts for step in hit.path
            )
            for before, step in pairwise(hit.path):
                ends = {node.id for node in (before, step) if node.kind == "entity"}
                link = (step.id, before.id) if step.kind == "passage" else (before.id, step.id)
                edges.add("derived" if step.derived else step.edge)
                if step.edge == "synonym":
                    assert ends in synonyms
                elif step.edge == "fact":
                    assert ends <= facts[step.fact.passage_id, step.fact.subject, step.via, step.fact.object]
                    assert len(ends) == 2 or step.fact.passage_id == link[0]
                elif step.derived:
                    assert link not in about
                    assert entities[link[1]].lower().removeprefix("the ") in texts[link[0]]
                else:
                    assert about[link] == (step.edge == "about")
    assert edges == {"about", "mention", "fact", "synonym", "derived"}
