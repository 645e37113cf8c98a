import pytest

from overview_support import DOCUMENTS


@pytest.fixture
def village(graph):
    graph.add(DOCUMENTS)
    return graph
