import pytest

from chat_support import completion
from graphsvc import LlmError, UsageError
from support import ADA, BORIS, found


@pytest.fixture
def graph(llm, new_graph):
    graph = new_graph()
    graph.add([ADA, BORIS])
    return graph


def test_no_search_calls_the_llm_unless_asked(llm, graph):
    for mode in ("graph", "hipporag", "hipporag2"):
        assert graph.search("Ada Quill", mode=mode).results
    assert llm.calls == []
    with pytest.raises(UsageError, match="hipporag"):
        graph.search("Ada Quill", llm_steps=True)


def test_hipporag_starts_from_the_nodes_nearest_to_the_llms_entities(llm, graph):
    llm.script = lambda call: completion({"entities": ["Ostrava city", 7]})
    assert graph.search("who bred fish there", mode="hipporag").route == "flat"
    result = graph.search("who bred fish there", mode="hipporag", llm_steps=True)
    assert (result.route, found(result)[0]) == ("graph", "boris")


@pytest.mark.parametrize(("word", "first"), [("Kelmouth", "ada"), ("Helix", "boris")])
def test_hipporag2_starts_from_the_facts_that_the_filter_keeps(llm, graph, word, first):
    llm.script = lambda call: completion(
        {"keep": [int(n) for n, fact in call.message["facts"].items() if word in fact] + [99]}
    )
    assert found(graph.search("Kelmouth or Helix Works?", mode="hipporag2", llm_steps=True))[0] == first


def test_with_no_fact_left_hipporag2_falls_back_to_dense(llm, graph):
    llm.script = lambda call: completion({"keep": []})
    result = graph.search("Where?", mode="hipporag2", llm_steps=True)
    assert (result.route, result.results) == ("flat", graph.search("Where?", mode="dense").results)


def test_a_step_that_fails_is_an_error(llm, graph):
    llm.script = lambda call: completion("No.")
    with pytest.raises(LlmError, match="without --llm-steps"):
        graph.search("Where?", mode="hipporag", llm_steps=True)
