"""The text around a hit, and a part of a document."""

import pytest

from chat_support import completion
from graphsvc import NotFoundError
from support import ADA, BORIS, both_stores, found

ANIMALS = ["otter", "heron", "badger", "walrus", "lynx", "puffin"]
PARTS = [f"The {animal} was counted by the warden on the north shore of the island that spring." for animal in ANIMALS]
LOG = {"id": "log", "text": "\n\n\n".join(PARTS)}


@pytest.fixture
def log(new_graph):
    (graph := new_graph(passage_words=20)).add([LOG, ADA, BORIS])
    return graph


@both_stores
def test_the_passages_on_each_side_come_as_the_document_has_them(log):
    [middle], [first] = (log.search(animal, 1, mode="bm25", context=2).results for animal in ("walrus", "otter"))
    assert (middle.before, middle.text, middle.after) == ("\n\n\n".join(PARTS[1:3]), PARTS[3], "\n\n\n".join(PARTS[4:]))
    assert (first.before, first.after) == ("", "\n\n\n".join(PARTS[1:3]))
    assert "before" not in log.search("walrus").results[0].to_dict()
    assert set(found(log.search("Boris Tarn", filter={"id": "log"}))) == {"log"}


def test_the_reader_is_shown_it_once_and_only_in_the_room_that_the_hits_leave(llm, log, new_graph, monkeypatch):
    def shown(graph):
        result = graph.ask("walrus or lynx?", 2, mode="bm25", context=2)
        assert (len(result.context), result.truncated) == (2, [])
        text = " ".join(passage["text"] for passage in llm.calls[-1].message["passages"])
        return [text.count(part) for part in PARTS]

    llm.script = lambda call: completion("The walrus [1]")
    assert shown(new_graph()) == [0, 1, 1, 1, 1, 1]
    monkeypatch.setenv("GRAPHSVC_READER_WINDOW", "255")
    assert shown(new_graph()) == [0, 0, 0, 1, 1, 0]


def test_a_document_is_given_in_part_and_only_if_it_passes_the_filter(log):
    part = log.document("log", start=4, length=5)
    assert (part.text, part.characters) == ("otter", len(LOG["text"]))
    with pytest.raises(NotFoundError):
        log.document("log", filter={"id": "ada"})
