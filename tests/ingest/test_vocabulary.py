"""Specialists' text, whose names are lower-case terms."""

import json

import pytest

from graphsvc import InputError
from graphsvc_core.vocabulary import Term
from graphsvc_ingest.readers.vocabulary_file import read_vocabulary
from support import both_stores, exported, found

TRIALS = {
    "veltrazine": ("chronic migraine", "the retina"),
    "olanserin": ("severe asthma", "the liver"),
    "warfarin": ("irregular heartbeat", "the unborn child"),
    "cabrotinib": ("bone cancer", "the inner ear"),
    "mirodapine": ("panic attacks", "the kidney"),
    "tosufloxin": ("skin ulcers", "the heel"),
}
ABSTRACTS = [
    record
    for drug, (disease, organ) in TRIALS.items()
    for record in (
        {"id": f"trial-{drug}", "text": f"Adults with {disease} were treated with oral {drug}. Most of them improved."},
        {"id": f"harm-{drug}", "text": f"Long exposure to {drug} can damage {organ}, and monitoring is advised."},
    )
]
TERMS = (Term("veltrazine", "drug", ("VZ-12", "Veltra")), Term("white willow", "term", ()))


def bridges(graph, disease):
    result = graph.search(f"Which organ can be damaged by the drug that was given for {disease}?", 2)
    return {hit.document_id: [step.name for step in hit.path if step.kind == "entity"] for hit in result.results}


@both_stores
@pytest.mark.parametrize("extractor", ["names", "parser"])
@pytest.mark.slow
def test_a_lower_case_drug_is_a_bridge_without_a_vocabulary(new_graph, extractor, request):
    if extractor == "parser":
        request.getfixturevalue("spacy_pipeline")
    graph = new_graph(extractor=extractor)
    graph.add(ABSTRACTS)
    for drug, (disease, _) in TRIALS.items():
        paths = bridges(graph, disease)
        assert paths.keys() == {f"trial-{drug}", f"harm-{drug}"}
        assert drug in paths[f"harm-{drug}"] + paths[f"trial-{drug}"]


@both_stores
def test_a_vocabulary_joins_aliases_and_applies_to_earlier_and_later_documents(new_graph, tmp_path):
    (path := tmp_path / "terms.csv").write_text("name,type,aliases\nveltrazine,drug,compound nine|Veltra\nWAS,gene,\n")
    harm = {"id": "harm-veltrazine", "text": "Long exposure to compound nine was found to damage the retina."}
    records = [harm if record["id"] == harm["id"] else record for record in ABSTRACTS]
    graph, together = new_graph(), new_graph("together")
    graph.add(records[:4])
    plain = list(graph.export())
    assert graph.add([], vocabulary=path).usage["passages_extracted"] == 0
    (empty := tmp_path / "none.txt").touch()
    graph.add([], vocabulary=empty)
    assert list(graph.export()) == plain
    graph.add([], vocabulary=path)
    graph.add(records[4:])
    together.add(records, vocabulary=path)
    assert list(graph.export()) == list(together.export())

    paths = bridges(graph, "chronic migraine")
    assert paths.keys() == {"trial-veltrazine", "harm-veltrazine"}
    assert "veltrazine" in paths["harm-veltrazine"] + paths["trial-veltrazine"]
    assert set(found(graph.search("tell me of veltra", 2))) == paths.keys()
    assert [(match.name, match.type, match.passages) for match in graph.entities("Veltra", 1)] == [
        ("veltrazine", "drug", 2)
    ]
    assert {row["label"] for row in exported(graph, "mention")} == {"drug", None}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'Term;Synonyms;Category\nveltrazine;"Veltra; VZ-12";drug\nwhite willow;;\n'),
        ("a.tsv", "name\talias\ttype\nveltrazine\tVeltra\nveltrazine\tVZ-12\tdrug\nwhite willow\n"),
        ("a.jsonl", '{"name": "veltrazine", "aliases": ["Veltra", "VZ-12"], "type": "drug"}\n"white willow"\n'),
        ("a.json", json.dumps({"veltrazine": {"aliases": ["Veltra", "VZ-12"], "type": "drug"}, "white willow": []})),
    ],
)
def test_a_vocabulary_is_read_from_its_usual_forms(tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8-sig")
    assert read_vocabulary(tmp_path / name) == TERMS


def test_a_list_of_names_is_a_vocabulary_and_an_entry_without_a_name_is_refused(tmp_path):
    (tmp_path / "a.txt").write_text("# parts\nwhite willow\n\nveltrazine | Veltra\n")
    assert [(term.name, term.aliases) for term in read_vocabulary(tmp_path / "a.txt")] == [
        ("veltrazine", ("Veltra",)),
        ("white willow", ()),
    ]
    (tmp_path / "a.csv").write_text("name,type\nveltrazine,drug\n,gene\n")
    with pytest.raises(InputError, match=r'a\.csv: line 3 has no "name"'):
        read_vocabulary(tmp_path / "a.csv")


def test_many_passages_without_an_entity_give_one_warning(graph, caplog):
    graph.add(ABSTRACTS)
    assert not caplog.records
    graph.add([{"title": f"note {at}", "text": f"turn the left valve {at} times."} for at in range(4)])
    [warning] = caplog.messages
    assert "4 of 4 passages have no named entity" in warning
    assert "--vocabulary" in warning


@pytest.mark.usefixtures("spacy_pipeline")
@pytest.mark.parametrize("base", ["blank:en", "en_core_web_sm"])
@pytest.mark.slow
def test_a_users_own_pipeline_may_find_lower_case_names(new_graph, tmp_path, base):
    import spacy

    nlp = spacy.load(base)
    ruler = nlp.add_pipe("entity_ruler", config={"overwrite_ents": True})
    ruler.add_patterns([{"label": "PART", "pattern": "left valve"}])
    nlp.to_disk(tmp_path / "pipeline")
    graph = new_graph(extractor="auto", spacy_model=str(tmp_path / "pipeline"))
    graph.add(["Ada Quill turned the left valve."])
    assert ("left valve", "name") in {(row["name"], row["type"]) for row in exported(graph, "mention")}
