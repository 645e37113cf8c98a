import os
import signal
from contextlib import ExitStack
from functools import cache
from importlib.util import find_spec

import pytest
from hypothesis import HealthCheck, settings

from chat_support import ChatServer
from graphsvc import KnowledgeGraph
from graphsvc_core.models.encoders.onnx_embedder import OnnxEmbedder
from graphsvc_core.models.judge import Judge
from graphsvc_core.settings import load_settings
from graphsvc_core.stores import open_store
from graphsvc_ingest.extractors import has_default_pipeline
from graphsvc_ingest.extractors.tagging.tagger import Tagger
from neo4j_support import real_neo4j
from support import EXAMPLES, unavailable

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A shell ignores Ctrl-C for a background job, and the commands that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

HEAVY = {"local_extra", "cluster", "browser"}  # fixtures that need torch, Ray or Chromium


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """When tests run side by side, one process takes all that need Neo4j, so that only one server is started.

    Those that restart it come last, as a new server is slow until it has planned each statement again.
    """
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        needs_neo4j = parameters.get("address") == "neo4j" or "neo4j_server" in item.fixturenames
        if needs_neo4j:
            item.add_marker(pytest.mark.xdist_group("neo4j"))
        if needs_neo4j or not HEAVY.isdisjoint(item.fixturenames):
            item.add_marker(pytest.mark.slow)
    items.sort(key=lambda item: bool(item.get_closest_marker("restarts_neo4j")))


@pytest.fixture(autouse=True, scope="session")
def remembered_results():
    """The real models give a text the same result each time, and the tests read the same texts again and again."""
    with pytest.MonkeyPatch.context() as patch:
        for model, method in ((OnnxEmbedder, "_embed"), (Tagger, "tagged"), (Judge, "_logit")):
            patch.setattr(model, method, cache(getattr(model, method)))
        yield


@pytest.fixture
def no_polling(monkeypatch):
    """For a test with one process, where no other has to be given time to notice a deletion."""
    monkeypatch.setattr("graphsvc_core.stores.neo4j.store.Neo4jStore.poll_seconds", 0.01)


@pytest.fixture(autouse=True, scope="session")
def own_environment(tmp_path_factory):
    """The developer's own settings must not reach the tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("GRAPHSVC_") and "_TEST_" not in name]:
            patch.delenv(name)
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        patch.chdir(tmp_path_factory.mktemp("cwd"))
        yield


@pytest.fixture(scope="session")
def spacy_pipeline():
    if not has_default_pipeline():
        unavailable("spaCy's en_core_web_sm is not installed")


@pytest.fixture(scope="session")
def local_extra():
    if not find_spec("sentence_transformers"):
        unavailable("the extra `local` is not installed")


@pytest.fixture(scope="session")
def neo4j_server(own_environment, tmp_path_factory):
    """A real server: the one that GRAPHSVC_TEST_NEO4J names, else one of our own."""
    with pytest.MonkeyPatch.context() as patch, real_neo4j(tmp_path_factory.mktemp("neo4j"), patch) as server:
        patch.setenv("GRAPHSVC_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("NEO4J_VECTOR_INDEX", "false")  # a new index has the server plan every statement again
        yield server


@pytest.fixture
def address(request, tmp_path):
    """A store's address: a folder, unless the test is marked `both_stores` or `on_neo4j`."""
    if getattr(request, "param", "sqlite") == "sqlite":
        return str(tmp_path / "store")
    server = request.getfixturevalue("neo4j_server")
    request.getfixturevalue("monkeypatch").setenv("GRAPHSVC_COLLECTION", server.new_collection())
    return server.address


@pytest.fixture
def new_graph(address):
    """Opens collections at `address`. They use the quick extractor unless told otherwise."""
    scope = os.environ.get("GRAPHSVC_COLLECTION", "")  # tests share one Neo4j database
    with ExitStack() as stack:
        yield lambda collection="", **options: stack.enter_context(
            KnowledgeGraph(address, scope + collection or None, **{"extractor": "names", **options})
        )


@pytest.fixture
def graph(new_graph):
    return new_graph()


@pytest.fixture(scope="session")
def example_store(own_environment, tmp_path_factory):
    """The example corpus. Tests only read it."""
    folder = tmp_path_factory.mktemp("example")
    with KnowledgeGraph(folder, extractor="names") as indexed:
        indexed.index(EXAMPLES / "corpus")
    return folder


@pytest.fixture
def store(address):
    """The store under `graph`."""
    opened = open_store(load_settings(store=address))
    yield opened
    opened.close()


@pytest.fixture
def llm(monkeypatch, tmp_path):
    """A scripted server, set up as the LLM."""
    with ChatServer() as server:
        for name, value in {"URL": server.url, "MODEL": "scripted", "API_KEY": "sk-s3cret"}.items():
            monkeypatch.setenv(f"GRAPHSVC_LLM_{name}", value)
        monkeypatch.setenv("GRAPHSVC_CACHE_DIR", str(tmp_path / "cache"))
        monkeypatch.setattr("graphsvc_core.models.server._FIRST_PAUSE", 0.01)
        yield server
