"""Whatever a collection lists can be put to every call that reads."""

from runpy import run_path

import pytest

from support import ROOT, both_stores, write_files

FILES = {
    "may.md": "---\nchair: Dana Reyes\ntags: [dues, C++]\n---\n# May\n\nDana Reyes met Oskar Lind. Reyes paid 40%.",
    "june.md": "# June\n\nThe cup went to Reyes. Western Union (WU) hired Zoë Núñez. WU left on 3 June 2024.",
    "lease.txt": 'Helix Works (the "Supplier") rents to Ada Quill. The Supplier mends the roof.',
    "hire.txt": 'Tern Ferry Company (the "Supplier") hires out boats. The Supplier tars them.',
    "fees.csv": "id,boat,fee,due\n1,Heron,40,03/04/2024\n2,Grey Fox,1200.50,05/06/2024\n",
}


@both_stores
@pytest.mark.slow
def test_every_name_alias_document_topic_and_key_is_answered(new_graph, spacy_pipeline, tmp_path):
    graph = new_graph(extractor="parser", reader="quote")
    graph.index(write_files(tmp_path / "docs", FILES), metadata={"team": "harbour"})
    counts, faults = run_path(ROOT / "bench" / "sweep.py")["sweep"](graph)
    assert faults == []
    assert {"entities", "entity", "connect", "document", "topics", "summarize", "search", "ask"} <= counts.keys()
