import json
import os
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from graphsvc import KnowledgeGraph, ModelError, Progress, SettingsConflictError, UnfinishedRebuildError, UsageError
from graphsvc_core.models.encoders import loading
from support import ADA, BORIS, EXAMPLES, both_stores, cli, facts, found, meetings, needs_torch, synonyms


class Embeddings(BaseHTTPRequestHandler):
    """A text's vector is the sum of its words' random ones. The server's `fault` may answer in its place."""

    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        self.server.calls.append((self.headers["Authorization"], texts))
        rows = [{"index": at, "embedding": self.vector(text)} for at, text in enumerate(texts)]
        status, body = self.server.fault(texts) or (200, {"data": rows[::-1]})
        self.send_response(status)
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def vector(self, text):
        seeds = [zlib.crc32(word.strip(".?").encode()) + self.server.weights for word in text.lower().split()]
        return sum(np.random.default_rng(seed).normal(size=200) for seed in seeds).tolist()

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Embeddings) as server:
        server.calls, server.weights, server.fault = [], 0, lambda texts: None
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        monkeypatch.setenv("GRAPHSVC_ENCODER_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("GRAPHSVC_ENCODER_API_KEY", "sk-s3cret")
        monkeypatch.setattr(
            loading, "_loaded", lambda *key, kept=loading._loaded: (kept.__wrapped__ if key[2] else kept)(*key)
        )
        yield server
        server.shutdown()


def sent(endpoint):
    return [text for _, texts in endpoint.calls for text in texts]


def test_an_endpoint_gets_batches_with_the_prefixes_that_the_collection_keeps(new_graph, endpoint, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("GRAPHSVC_QUERY_PREFIX", "q: ")
        patch.setenv("GRAPHSVC_PASSAGE_PREFIX", "p: ")
        new_graph(encoder="scripted").add([ADA, BORIS, *meetings(60)])
    assert len(endpoint.calls) < 10
    assert f"p: Boris Tarn\n{BORIS['text']}" in sent(endpoint)
    assert found(new_graph().search("bred zebrafish", mode="dense"))[0] == "boris"
    assert endpoint.calls[-1] == ("Bearer sk-s3cret", ["q: bred zebrafish"])


def test_the_address_is_not_stored_and_other_weights_behind_it_are_refused(new_graph, endpoint, monkeypatch):
    new_graph(encoder="scripted").add([ADA])
    endpoint.weights = 1
    with pytest.raises(SettingsConflictError, match="graphsvc rebuild --encoder scripted"):
        new_graph().search("Ada")
    monkeypatch.delenv("GRAPHSVC_ENCODER_URL")
    with pytest.raises(UsageError, match="Set GRAPHSVC_ENCODER_URL"):
        new_graph().search("Ada")


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((401, {"error": {"message": "bad key sk-s3cret"}}), "Check GRAPHSVC_ENCODER_API_KEY"),
        ((404, {"error": {"message": "no such model"}}), "no such model"),
        ((200, {"data": []}), "a vector for each text"),
        ((200, {"data": [{"embedding": [None]}]}), "a vector for each text"),
    ],
)
def test_an_endpoint_that_fails_is_named_and_no_collection_is_made(new_graph, store, endpoint, answer, cause):
    endpoint.fault = lambda texts: answer
    with pytest.raises(ModelError, match=cause) as raised:
        new_graph(encoder="scripted").add([ADA])
    assert "s3cret" not in str(raised.value)
    assert store.head() is None


def test_a_429_is_waited_out_and_a_text_that_is_too_long_is_cut(new_graph, endpoint):
    refusals = [(429, {})] * 2
    too_long = 400, {"error": {"message": "maximum context length is 64 tokens"}}
    endpoint.fault = lambda texts: refusals.pop() if refusals else too_long if max(map(len, texts)) > 400 else None
    assert new_graph(encoder="scripted").add([ADA, {**BORIS, "text": BORIS["text"] * 15}]).added == 2


@both_stores
def test_a_rebuild_that_is_stopped_in_either_stage_resumes_and_equals_a_fresh_index(new_graph, endpoint, monkeypatch):
    class Stopping(Progress):
        stage = stop_in = None

        def begin(self, stage, unit, total):
            self.stage = stage

        def advance(self, count, work):
            if self.stage == self.stop_in:
                raise KeyboardInterrupt

    records = [ADA, BORIS, {"id": "x", "text": "Quill Ada met Adam Quill."}]
    with monkeypatch.context() as patch:
        patch.delenv("GRAPHSVC_ENCODER_URL")
        new_graph().add(records)
    graph, running = new_graph(progress=(progress := Stopping())), new_graph()
    with pytest.raises(SettingsConflictError, match="rebuild --encoder scripted"):
        new_graph(encoder="scripted").add(meetings(1))
    for progress.stop_in in ("Encoding", "Storing vectors"):
        with pytest.raises(KeyboardInterrupt):
            graph.rebuild(encoder="scripted")
        running._collection.follower.expire()
        assert found(running.search("zebrafish"))[0] == "boris"
    for operation in (lambda: new_graph().search("Ada"), lambda: graph.add(meetings(1))):
        with pytest.raises(UnfinishedRebuildError, match="rebuild --encoder scripted"):
            operation()
    progress.stop_in = None
    result = graph.rebuild(encoder="scripted")
    assert (result.updated, any(result.usage.values())) == (3, False)

    fresh = new_graph("fresh", encoder="scripted")
    fresh.add(records)
    running._collection.follower.expire()
    assert list(graph.export()) == list(fresh.export())
    assert running.search("Who bred zebrafish?").results == fresh.search("Who bred zebrafish?").results
    assert graph.rebuild(encoder="scripted").unchanged == 3


@needs_torch
@pytest.mark.slow
def test_a_real_model_of_the_same_dimension_gets_its_prefixes_and_few_synonyms(graph, new_graph):
    """E5 gives any two names a cosine near 0.8."""
    graph.index(EXAMPLES / "corpus")
    before = facts(graph), len(synonyms(graph))
    assert graph.rebuild(encoder="intfloat/e5-small-v2").usage["passages_extracted"] == 0
    assert graph.stats().settings["query_prefix"] == "query: "
    assert facts(graph) == before[0]
    assert len(synonyms(graph)) <= 3 * before[1]
    assert "ilsa-marrowby" in found(new_graph().search("In which town did the designer of the Grey Petrel grow up?", 2))


@pytest.mark.usefixtures("spacy_pipeline")
@pytest.mark.slow
def test_fetched_models_serve_a_machine_with_no_hub_and_no_cache(tmp_path, monkeypatch):
    assert cli("models", "fetch", "--to", tmp_path / "fetched").returncode == 0
    models = (tmp_path / "fetched").rename(tmp_path / "models")
    assert (models / "spacy--en_core_web_sm" / "config.cfg").is_file()
    offline = {
        **os.environ,
        "GRAPHSVC_MODELS": str(models),
        "HF_HUB_OFFLINE": "1",
        "HF_HUB_CACHE": str(tmp_path / "no"),
    }
    assert cli("index", EXAMPLES / "corpus" / "ships", "--store", tmp_path / "store", env=offline).returncode == 0
    with KnowledgeGraph(tmp_path / "store") as graph:
        assert graph.search("Grey Petrel").results[0].title == "Grey Petrel"
    monkeypatch.setenv("GRAPHSVC_MODELS", str(tmp_path / "store"))
    with KnowledgeGraph(tmp_path / "store") as graph, pytest.raises(ModelError, match="graphsvc models fetch"):
        graph.search("Grey Petrel")


@both_stores
def test_a_text_that_the_endpoint_always_fails_is_listed_and_found_by_its_words(new_graph, endpoint):
    endpoint.fault = lambda texts: (500, {"error": "no"}) if any("zebrafish" in text for text in texts) else None
    graph = new_graph(encoder="scripted")
    for _ in range(2):
        assert [(each.id, each.code) for each in graph.add([ADA, BORIS]).failed] == [("boris", "encoding_failed")]
    assert (found(graph.search("Who bred in Ostrava?"))[0], graph.stats().failed) == ("boris", 1)
    endpoint.fault = lambda texts: None
    assert graph.add([ADA, BORIS]).updated == 1
    assert found(graph.search("bred zebrafish", mode="dense"))[0] == "boris"


def test_a_job_outwaits_a_rate_limit_in_batches_of_the_size_that_is_set(new_graph, endpoint, monkeypatch):
    monkeypatch.setenv("GRAPHSVC_ENCODER_BATCH", "3")
    monkeypatch.setattr("graphsvc_core.models.encoders.endpoint_embedder._SEARCH_PATIENCE", 0)
    endpoint.fault = lambda texts: (429, {"error": "slow down"}) if 1 < len(endpoint.calls) < 30 else None
    graph = new_graph(encoder="scripted")
    assert graph.add(meetings(9)).added == 9
    assert max(len(texts) for _, texts in endpoint.calls) == 3
    endpoint.fault = lambda texts: (429, {"error": "slow down"})
    with pytest.raises(ModelError, match="429"):
        graph.search("Who met Ada Quill?")
