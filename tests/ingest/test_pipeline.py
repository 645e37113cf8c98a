import logging
import random
from dataclasses import replace

import pytest

from graphsvc import SettingsConflictError
from graphsvc_core.stores.lease import writing
from graphsvc_core.stores.protocol import Batch
from graphsvc_ingest import collection
from graphsvc_ingest.extractors.names import NamesExtractor
from support import ADA, BORIS, both_stores, exported, forbid_models, found, invented_names, names

pytestmark = both_stores


@pytest.fixture(params=["names", "parser"])
def any_graph(request, new_graph):
    if request.param == "parser":
        request.getfixturevalue("spacy_pipeline")
    return new_graph(extractor=request.param)


def test_unchanged_input_loads_no_model_and_writes_nothing(graph, monkeypatch):
    first = graph.add([ADA, BORIS])
    forbid_models(monkeypatch)
    again = graph.add([ADA, BORIS])
    assert (again.added, again.updated, again.unchanged, again.revision) == (0, 0, 2, first.revision)


def test_only_the_passage_that_changed_is_extracted_again(new_graph):
    graph = new_graph(passage_words=30)
    text = " ".join(f"{name} repaired the old mill and its wheel that year." for name in invented_names(40))
    assert graph.add([{"id": "a", "text": text}]).usage["passages_extracted"] > 10
    result = graph.add([{"id": "a", "text": text.replace("wheel that year.", "wheel for Zed.", 1)}])
    assert (result.updated, result.usage) == (1, {"passages_extracted": 1, "passages_encoded": 1, "names_encoded": 1})


def test_new_metadata_or_a_copy_needs_no_model_work(graph):
    graph.add([ADA])
    result = graph.add([{**ADA, "year": 1850}, {**ADA, "id": "copy"}])
    assert (result.updated, result.added, sum(result.usage.values())) == (1, 1, 0)
    assert {hit.document_id: hit.metadata for hit in graph.search("Ada").results} == {"ada": {"year": 1850}, "copy": {}}


@pytest.mark.slow
def test_one_more_document_costs_the_same_model_work_in_a_larger_collection(new_graph):
    small, large = new_graph("small"), new_graph("large")
    small.add([f"{name} sang." for name in invented_names(3)])
    large.add([f"{name} sang." for name in invented_names(300)])
    assert (
        small.add([ADA]).usage
        == large.add([ADA]).usage
        == {"passages_extracted": 1, "passages_encoded": 1, "names_encoded": 3}
    )


def test_deleting_one_of_two_equal_texts_leaves_the_other_whole(new_graph):
    both, one = new_graph("both"), new_graph("one")
    both.add([ADA, {**ADA, "id": "twin"}])
    both.delete("twin")
    one.add([ADA])
    assert list(both.export()) == list(one.export())


def test_a_deleted_documents_words_are_in_no_result(graph):
    graph.add([ADA, BORIS])
    assert "zebrafish" in str(graph.search("zebrafish").results)
    result = graph.delete(["boris", "unknown"])
    assert (result.deleted, [(failure.id, failure.code) for failure in result.failed]) == (
        1,
        [("unknown", "not_found")],
    )
    for mode in ("graph", "flat", "dense", "bm25", "hipporag", "hipporag2"):
        shown = str(graph.search("Boris Tarn zebrafish Ostrava", mode=mode).results)
        assert "zebrafish" not in shown
        assert "Ostrava" not in shown


def test_a_second_document_with_one_id_is_listed_and_the_first_is_kept(graph):
    result = graph.add([ADA, {**BORIS, "id": "ada"}, ADA])
    assert [(failure.id, failure.code) for failure in result.failed] == [("ada", "duplicate_id")]
    assert [row["title"] for row in exported(graph, "document")] == ["Ada Quill"]


def test_a_passage_whose_extraction_fails_stays_findable_and_is_retried(graph, monkeypatch):
    extract = NamesExtractor.extract
    with monkeypatch.context() as patch:
        patch.setattr(
            NamesExtractor,
            "extract",
            lambda self, title, text: 1 / 0 if "zebra" in text else extract(self, title, text),
        )
        assert [failure.id for failure in graph.add([ADA, BORIS]).failed] == ["boris"]
    assert (graph.stats().failed, found(graph.search("zebrafish"))[0]) == (1, "boris")
    assert graph.add([ADA, BORIS]).usage["passages_extracted"] == 1
    assert graph.stats().failed == 0


def test_names_in_any_script_are_distinct_entities_shown_as_written(any_graph):
    written = ["北京", "Москва", "Zürich", "C++", "C#", "किला", "काला"]
    any_graph.add([{"id": name, "text": f"The report mentions {name} twice."} for name in written])
    assert names(any_graph) >= set(written)
    for name in written:
        assert found(any_graph.search(f"Which report mentions {name}?"))[0] == name


@pytest.mark.slow
def test_chinese_without_spaces_is_cut_into_exact_slices_that_can_be_found(any_graph):
    rng = random.Random(0)
    text = "".join(chr(rng.randrange(0x4E00, 0x5200)) for _ in range(5000))
    any_graph.add([{"id": "zh", "text": text}])
    passages = sorted(exported(any_graph, "passage"), key=lambda row: row["start"])
    assert len(passages) > 10
    assert "".join(row["text"] for row in passages) == text
    wanted = passages[7]["text"][20:28]
    hit = any_graph.search(wanted).results[0]
    assert wanted in hit.text == text[hit.start : hit.end]


def test_a_nul_a_lone_surrogate_and_special_tokens_are_indexed(any_graph):
    text = "Ada\0Quill saw \ud800 a [SEP] [CLS] <|endoftext|> walrus in Kelmouth."
    assert (
        any_graph.add([{"id": "odd\0\udfff", "title": "T\0\ud800", "text": text, "k\ud800": "\0"}, BORIS]).failed == []
    )
    hit = any_graph.search("walrus \0 \ud800 [SEP]").results[0]
    assert (hit.document_id, hit.text) == ("odd\0\ufffd", text.replace("\ud800", "\ufffd"))


def test_auto_falls_back_to_names_says_so_and_the_collection_keeps_it(new_graph, monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    monkeypatch.setattr(collection, "has_default_pipeline", lambda models: False)
    new_graph(extractor="auto").add([ADA])
    assert "Using the names extractor" in caplog.text
    monkeypatch.setattr(collection, "has_default_pipeline", lambda models: True)
    graph = new_graph(extractor="auto")
    graph.add([BORIS])
    assert graph.stats().settings["extractor"] == "names"


@pytest.mark.parametrize("other", [{"extractor": "parser"}, {"passage_words": 50}])
def test_other_settings_are_refused(graph, new_graph, other):
    graph.add([ADA])
    with pytest.raises(SettingsConflictError, match="another --collection"):
        new_graph(**other).add([BORIS])


def test_another_encoder_of_the_same_dimension_is_refused(graph, store):
    graph.add([ADA])
    with writing(store) as commit:
        commit(Batch(settings=replace(store.head().settings, encoder_digest="other weights")))
    for operation in (lambda: graph.add([BORIS]), lambda: graph.search("Ada")):
        with pytest.raises(SettingsConflictError, match="other weights of the encoder"):
            operation()
    assert graph.stats().documents == 1


def test_replacing_another_sources_document_gives_a_warning(graph, caplog):
    graph.add([ADA], source="hr")
    graph.add([ADA], source="moved")
    assert "replace others" not in caplog.text
    graph.add([{**BORIS, "id": "ada"}], source="sales")
    assert "replace others" in caplog.text
