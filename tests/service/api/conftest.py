import pytest

from graphsvc import KnowledgeGraph
from service_support import Served
from support import ADA, BORIS, EXAMPLES


@pytest.fixture(scope="session")
def shared_store(tmp_path_factory):
    """The example corpus as `default`, and two collections that use the same ids."""
    folder = tmp_path_factory.mktemp("served")
    with KnowledgeGraph(folder, extractor="names") as graph:
        graph.index(EXAMPLES / "corpus", metadata={"year": 1887})
    for name, text in (("red", "Ada Quill kept a crimson parrot."), ("blue", "Ada Quill kept an azure parrot.")):
        with KnowledgeGraph(folder, name, extractor="names") as graph:
            graph.add([{**ADA, "text": text}, BORIS])
    return folder


@pytest.fixture(scope="session")
def served(shared_store):
    """Without keys. Tests write only to collections of their own."""
    with Served(shared_store, max_upload_mb=2, reader="none") as service:
        yield service
