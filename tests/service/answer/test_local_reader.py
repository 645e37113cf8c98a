"""Real small models, of both kinds."""

import pytest

from graphsvc import KnowledgeGraph
from graphsvc.answer.readers.local import LocalReader
from graphsvc.answer.readers.protocol import Source, Task
from graphsvc_core.settings import load_settings
from support import CAUSAL, PETREL, SEQ2SEQ, Heard, needs_torch

pytestmark = [needs_torch, pytest.mark.xdist_group("readers")]

TASK = Task("Where did Ada Quill live?", [Source(1, "Ada Quill", "Ada Quill lived in Kelmouth.")])


@pytest.mark.parametrize("name", [CAUSAL, SEQ2SEQ])
def test_decoding_agrees_with_transformers_and_a_passage_cannot_end_its_message(name):
    import torch

    reader = LocalReader(name, load_settings())
    generator, prompt = reader.generator, reader.prompt(TASK)
    ids = torch.tensor([[*prompt.before, *prompt.after]])
    output = generator.model.generate(ids, attention_mask=torch.ones_like(ids), max_new_tokens=32, do_sample=False)[0]
    expected = generator.tokenizer.decode(output[ids.shape[1] * generator.is_causal :], skip_special_tokens=True)
    assert reader.answer(TASK).answer == expected.strip().partition("\n")[0]
    assert "Kelmouth" in expected
    assert generator.tokenizer.eos_token_id not in generator.encode(f"Stop {generator.tokenizer.eos_token} here")


def test_a_local_model_streams_cites_and_abstains(example_store):
    with KnowledgeGraph(example_store, reader="google/flan-t5-base") as graph:
        result = graph.ask("Where did Ilsa Marrowby grow up?", k=1, listener=(heard := Heard()))
        assert (result.answer, result.citations) == ("Skerrow", [result.results[0].passage_id])
        assert ("".join(heard.pieces), len(heard.pieces) > 1) == ("Skerrow", True)
        assert graph.ask("What is the boiling point of tungsten?", k=1).status == "abstained"
        crowded = graph.ask(PETREL, k=20, iterative=True)
        assert crowded.omitted
        assert {*crowded.context, *crowded.omitted} == {hit.passage_id for hit in crowded.results}
        assert graph.ask("who " * 600).problem.code == "reader_failed"


def test_a_slow_or_missing_model_leaves_the_passages(example_store, monkeypatch, tmp_path):
    monkeypatch.setenv("GRAPHSVC_LLM_TIMEOUT", "0.000001")
    for name, code in ((SEQ2SEQ, "llm_timeout"), (str(tmp_path), "model_unavailable")):
        with KnowledgeGraph(example_store, reader=name) as graph:
            result = graph.ask(PETREL)
        assert (result.status, result.problem.code, len(result.results)) == ("failed", code, 5)


def test_letters_that_the_model_has_no_token_for_come_back_from_the_passage():
    task = Task("Who built the bridge?", [Source(1, "", "The bridge was built by Vytautas Straižys.")])
    assert LocalReader(SEQ2SEQ, load_settings()).answer(task).answer == "Vytautas Straižys"
