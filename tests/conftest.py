import os
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from graphsvc import KnowledgeGraph
from graphsvc_core.settings import load_settings
from graphsvc_core.stores import open_store
from graphsvc_ingest.extractors import has_default_pipeline
from support import unavailable

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def own_environment(tmp_path_factory):
    """The developer's own settings must not reach the tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("GRAPHSVC_") and "_TEST_" not in name]:
            patch.delenv(name)
        patch.chdir(tmp_path_factory.mktemp("cwd"))
        yield


@pytest.fixture(scope="session")
def spacy_pipeline():
    if not has_default_pipeline():
        unavailable("spaCy's en_core_web_sm is not installed")


@pytest.fixture
def address(tmp_path):
    """A store's address."""
    return str(tmp_path / "store")


@pytest.fixture
def new_graph(address):
    """Opens collections at `address`. They use the quick extractor unless told otherwise."""
    with ExitStack() as stack:
        yield lambda collection="default", **options: stack.enter_context(
            KnowledgeGraph(address, collection, **{"extractor": "names", **options})
        )


@pytest.fixture
def graph(new_graph):
    return new_graph()


@pytest.fixture
def store(address):
    """The store under `graph`."""
    opened = open_store(load_settings(store=address))
    yield opened
    opened.close()
