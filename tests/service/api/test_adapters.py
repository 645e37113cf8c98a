"""`Client`, the retrievers and the MCP server."""

import asyncio
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date

import mcp
import pytest
from langchain_core.runnables import RunnableLambda

from graphsvc import Client, KnowledgeGraph, NotFoundError, ServiceUnavailableError, UsageError
from graphsvc.langchain import GraphsvcRetriever
from neo4j_support import free_ports
from support import ADA, EXAMPLES

pytestmark = [pytest.mark.xdist_group("routes"), pytest.mark.slow]

QUESTION = "In which town did the designer of the Grey Petrel grow up?"


def test_the_client_gives_the_results_and_errors_of_the_library(served, graph):
    odd = [
        {"id": "../a?b#c\n%2F.", "text": "A lone \ud800 and a \0.", "on": date(2020, 5, 1)},
        {"id": "..", "text": "Up."},
    ]

    def timeless(results):
        return [replace(result, elapsed_ms=0, revision="") for result in results]

    team, rowers = {"team": "a"}, ["Who rows?"] * 100
    # Each with something that shows that it did its work, for two empty results would be equal too.
    operations = [
        (lambda kg: kg.add([ADA, "Plain text.", {"title": "No text"}, *odd], source="notes"), lambda r: r.added == 4),
        (lambda kg: kg.index(EXAMPLES / "corpus", metadata=team), lambda r: r.added > 20),
        (lambda kg: timeless([kg.search(QUESTION, 3, filter=team, mentions=True)]), lambda r: r[0].results[2].mentions),
        (lambda kg: timeless(kg.search_many([*rowers, QUESTION], 2, mode="bm25")), lambda r: r[100].results),
        (lambda kg: kg.search("lone", filter={"on": {"gte": date(2020, 1, 1)}}).results, lambda r: len(r) == 1),
        (lambda kg: kg.entities("marrowby", 2, filter=team), lambda r: r[0].name == "Ilsa Marrowby"),
        (lambda kg: kg.entity("Ilsa Marrowby", limit=2, filter=team), lambda r: len(r.neighbours) == 2),
        (lambda kg: kg.connect("Grey Petrel", "Skerrow"), lambda r: r.results),
        (lambda kg: kg.connect("Ada Quill", "Kelmouth", 1, filter={"id": "ada"}), lambda r: r.results),
        (lambda kg: replace(kg.update(["ada", "absent"], {"shelf": [1, 2]}), usage={}), lambda r: r.updated == 1),
        (lambda kg: kg.document("ada", filter={"shelf": 2}, length=3), lambda r: r.text == "Ada"),
        (
            lambda kg: timeless([kg.search("Who designed it?", previous=["What is the Grey Petrel?"], context=1)]),
            lambda r: r[0].carried == ["Grey Petrel"],
        ),
        (lambda kg: kg.topics(kg.topics(filter=team)[0].id, filter=team), lambda r: r[0].documents),
        (lambda kg: replace(kg.summarize(entity="Skerrow", filter=team), revision=""), lambda r: r.sentences),
        (lambda kg: kg.documents(limit=3, after="c"), lambda r: r.next),
        (lambda kg: kg.documents(filter={"source": "notes"}, count_by="on"), lambda r: r.counts == {"2020-05-01": 1}),
        (lambda kg: kg.document(odd[0]["id"]), lambda r: "lone" in r.text),
        (lambda kg: replace(kg.delete([odd[0]["id"], "..", "absent"]), usage={}), lambda r: r.deleted == 2),
        (lambda kg: replace(kg.stats(), collection=""), lambda r: r.entities),
    ]
    with Client(served.url, collection="client") as client:
        for operation, did_its_work in operations:
            local, remote = (operation(kg) for kg in (graph, client))
            assert did_its_work(local), local
            assert remote == (replace(local, revision=remote.revision) if hasattr(local, "revision") else local)
        for kg in (graph, client):
            with pytest.raises(UsageError, match="empty"):
                kg.search(" ")
            with pytest.raises(NotFoundError, match="Try 'Ilsa Marrowby'"):
                kg.entity("Ilsa Marowby")
    with Client(f"http://127.0.0.1:{free_ports(1)[0]}") as client, pytest.raises(ServiceUnavailableError):
        client.stats()


def test_the_client_splits_an_upload_to_fit_and_lists_a_file_that_cannot(served, tmp_path):
    for name, content in {"large.txt": "x " * 1_100_000, 'say "hi".txt': "Hello.", "settings.json": '{"a": 1}'}.items():
        (tmp_path / name).write_text(content)
    with Client(served.url, collection="split") as client:
        with pytest.raises(NotFoundError, match="no collection"):
            client.delete("a")
        assert [(f.id, f.code) for f in client.index(tmp_path, source="s").failed] == [("s/large.txt", "too_large")]
        assert [document.id for document in client.documents().documents] == ['s/say "hi".txt']


def test_the_retriever_works_in_a_chain_over_either(served, shared_store):
    with KnowledgeGraph(shared_store) as graph, Client(served.url) as client:
        for source in (graph, client):
            retriever = GraphsvcRetriever(graph=source, k=2)
            titles = retriever | RunnableLambda(lambda documents: [d.metadata["title"] for d in documents])
            assert titles.batch([QUESTION]) == [["Grey Petrel", "Ilsa Marrowby"]]
            [document] = retriever.invoke(QUESTION, k=1)
            with ThreadPoolExecutor(1) as thread:  # the browser's tests leave a loop running on the main one
                assert thread.submit(asyncio.run, retriever.ainvoke(QUESTION, k=1)).result() == [document]
            assert "three-masted" in document.page_content
            assert (document.metadata["year"], document.metadata["path"][-1]["id"]) == (1887, document.id)


def test_llamaindex_retrieves_and_answers_from_a_served_collection(served):
    from llama_index.core.llms import MockLLM
    from llama_index.core.query_engine import RetrieverQueryEngine

    from graphsvc.llamaindex import GraphsvcRetriever

    with Client(served.url) as client, ThreadPoolExecutor(1) as thread:
        retriever = GraphsvcRetriever(graph=client, k=2, filter={"year": 1887})
        nodes = retriever.retrieve(QUESTION)
        assert [node.metadata["title"] for node in nodes] == ["Grey Petrel", "Ilsa Marrowby"]
        assert nodes[1].node.ref_doc_id == nodes[1].metadata["document_id"]
        assert thread.submit(asyncio.run, retriever.aretrieve(QUESTION)).result()[0].node_id == nodes[0].node_id
        prompt = str(RetrieverQueryEngine.from_args(retriever, llm=MockLLM()).query(QUESTION))  # which it echoes
    assert ("Skerrow" in prompt, "passage_id" in prompt) == (True, False)


def test_an_mcp_client_can_use_the_tools_over_stdio(shared_store):
    async def converse():
        arguments = ["-m", "graphsvc", "mcp", "--store", str(shared_store)]
        async with mcp.Client(
            mcp.StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        ) as client:
            calls = [
                ("search", {"question": QUESTION, "k": 2}),
                ("entity", {"name": "Ilsa Marrowby"}),
                ("connect", {"a": "Grey Petrel", "b": "Skerrow"}),
                ("entity", {"name": "Nobody Known"}),
                ("topics", {}),
                ("summarize", {"entity": "Skerrow"}),
                ("documents", {"filter": {"id": ["ilsa-marrowby", "skerrow"]}, "count_by": "year"}),
                ("facts", {"subject": "Ilsa Marrowby", "filter": {"id": "ilsa-marrowby"}}),
                ("entities", {"query": "marrowby", "k": 1}),
            ]
            return (await client.list_tools()).tools, [await client.call_tool(*call) for call in calls]

    with ThreadPoolExecutor(1) as thread:  # the browser's tests leave a loop running on the main one
        tools, results = thread.submit(asyncio.run, converse()).result()
    search, entity, connection, unknown, topics, summary, documents, facts, entities = results
    assert documents.structured_content["counts"] == {"1887": 2}
    assert {fact["document_id"] for fact in facts.structured_content["facts"]} == {"ilsa-marrowby"}
    assert entities.structured_content["result"][0]["name"] == "Ilsa Marrowby"
    assert {tool.name: tool.annotations.read_only_hint for tool in tools} == dict.fromkeys(
        ("search", "entity", "facts", "topics", "summarize", "connect", "entities", "documents", "document"), True
    )
    assert search.structured_content["results"][1]["title"] == "Ilsa Marrowby"
    assert "Skerrow" in [neighbour["name"] for neighbour in entity.structured_content["neighbours"]]
    assert connection.structured_content["results"][0]["entity"] == "Ilsa Marrowby"
    assert topics.structured_content["result"][0]["documents"]
    assert "Skerrow" in summary.structured_content["sentences"][0]["text"]
    assert unknown.is_error
    assert "There is no entity" in unknown.content[0].text
