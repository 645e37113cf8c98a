"""One text that an endpoint refuses never stops a job, and no broken reply passes for a whole one."""

import json
import time

import pytest

from chat_support import completion, refusal, sensible, stated, streamed
from graphsvc import LlmError, ModelError
from graphsvc_core.models import hub
from support import ADA, BORIS, Heard, facts, meetings, write_files

TRIPLES = {"facts": [stated("Una Reed", "mayor of", "Kelmouth")]}


@pytest.mark.parametrize("answer", [refusal(403, "No."), refusal(500, "Oops."), None], ids=["403", "500", "dropped"])
def test_passages_that_are_always_refused_are_listed_run_after_run(llm, new_graph, answer):
    llm.script = lambda call: answer if " met " in call.text else sensible(call)
    for new in (ADA, BORIS):
        result = new_graph(extractor="llm").add([*meetings(10), new])
        assert [failure.id for failure in result.failed] == list("0123456789")
    assert new_graph(extractor="llm").stats().failed == 10


def test_a_key_that_is_refused_with_403_stops_at_once(llm, new_graph):
    llm.script = lambda call: refusal(403, "No.")
    with pytest.raises(LlmError, match="GRAPHSVC_LLM_API_KEY"):
        new_graph(extractor="llm", concurrency=1).add(meetings(20))
    assert len(llm.calls) == 2


@pytest.mark.parametrize(
    "answer",
    [
        *(
            completion(TRIPLES, ending)
            for ending in ("error", "SAFETY", "sensitive", "ERROR_TOXIC", "MAX_TOKENS", "abort")
        ),
        (200, {}, {**completion(TRIPLES)[2], "error": {"message": "The provider failed.", "code": 502}}),
    ],
)
def test_a_reply_that_did_not_end_naturally_fails_and_is_not_cached(llm, new_graph, answer):
    llm.script = lambda call: answer if call.text == ADA["text"] else sensible(call)
    graph = new_graph(extractor="llm")
    assert [failure.code for failure in graph.add([ADA]).failed] == ["extraction_failed"]
    llm.script = lambda call: completion(TRIPLES, "end_turn")
    result = graph.add([ADA])
    assert (result.failed, result.usage["cached_calls"]) == ([], 0)


def test_content_in_parts_is_joined_without_its_reasoning(llm, new_graph):
    text, answer = json.dumps(TRIPLES), completion("")
    parts = [{"type": "text", "text": text[:9]}, {"type": "thinking", "text": "}"}, {"type": "text", "text": text[9:]}]
    answer[2]["choices"][0]["message"]["content"] = parts
    llm.script = lambda call: answer
    (graph := new_graph(extractor="llm")).add(["A letter came from Una Reed (Kelmouth)."])
    assert ("Una Reed", "mayor of", "Kelmouth") in facts(graph)


def test_a_job_whose_every_reply_is_cut_off_stops_early_and_an_effort_can_be_set(llm, new_graph, monkeypatch):
    llm.script = lambda call: sensible(call) if call.body.get("reasoning_effort") == "low" else completion("", "length")
    with pytest.raises(LlmError, match="GRAPHSVC_LLM_REASONING_EFFORT"):
        new_graph(extractor="llm", concurrency=2).add(meetings(60))
    assert len(llm.calls) <= 10
    monkeypatch.setenv("GRAPHSVC_LLM_REASONING_EFFORT", "low")
    assert new_graph(extractor="llm").add(meetings(60)).failed == []


def test_signs_of_life_do_not_outlast_the_timeout_but_text_does(llm, new_graph, monkeypatch):
    def idle():
        while not llm.ended.wait(0.05):
            yield "{}\n\n: still here"

    monkeypatch.setenv("GRAPHSVC_LLM_TIMEOUT", "1")
    (graph := new_graph()).add([ADA])
    llm.script = lambda call: (*streamed()[:2], idle())
    assert graph.ask("Where did Ada Quill live?", listener=Heard()).problem.code == "llm_timeout"
    llm.script = lambda call: streamed(*[part for letter in "Kelmouth" for part in (letter, lambda: time.sleep(0.2))])
    assert graph.ask("Where did Ada Quill live?", listener=Heard()).answer == "Kelmouth"


def test_a_download_that_stopped_is_taken_up_again_at_the_pinned_revision(tmp_path, monkeypatch):
    name, asked = "google/flan-t5-base", []
    folder = tmp_path / "models--google--flan-t5-base" / "snapshots" / hub._REVISIONS[name]
    files = iter([["tokenizer.json", "m-1-of-2.safetensors", "m-2-of-2.safetensors"], ["config.json"], []])

    def download(name, revision, **_):
        asked.append(revision)
        write_files(folder, dict.fromkeys(next(files), "."))
        if len(asked) == 1:
            raise OSError
        return folder

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    with pytest.raises(ModelError):
        hub.model_folder(name, None)
    assert hub.model_folder(name, None) == hub.model_folder(name, None) == folder
    assert asked == [hub._REVISIONS[name]] * 2
    (folder / "m-2-of-2.safetensors").unlink()
    with pytest.raises(ModelError, match="lacks"):
        hub.model_folder(name, None)
