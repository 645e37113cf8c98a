from functools import partial

import pytest

from graphsvc_ingest.extractors.names import NamesExtractor
from graphsvc_ingest.extractors.tagging.tagger import load_tagger
from support import resolved


@pytest.fixture(scope="module", params=["names", "parser"])
def graph_of(request):
    """The graph of one text, by each local extractor."""
    if request.param == "names":
        return partial(resolved, NamesExtractor(load_tagger(None)))
    request.getfixturevalue("spacy_pipeline")
    from graphsvc_ingest.extractors import _loaded

    return partial(resolved, _loaded("parser", "en_core_web_sm", None))
