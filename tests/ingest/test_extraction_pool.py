import multiprocessing

import pytest

from graphsvc import ModelError
from graphsvc_ingest.run import extraction_pool
from support import EXAMPLES, meetings

pytestmark = [pytest.mark.usefixtures("spacy_pipeline"), pytest.mark.slow]


@pytest.fixture(autouse=True)
def processes_early(monkeypatch):
    monkeypatch.setattr(extraction_pool, "PARSED_IN_THREADS", 3)
    monkeypatch.setattr(extraction_pool, "_process_count", lambda: 2)


def test_processes_extract_what_threads_do_and_end_with_the_job(new_graph, monkeypatch):
    before, counts, close = len(multiprocessing.active_children()), [], extraction_pool.ExtractionPool.close
    monkeypatch.setattr(
        extraction_pool.ExtractionPool,
        "close",
        lambda pool: counts.append(len(multiprocessing.active_children()) - before) or close(pool),
    )
    (shared := new_graph("processes", extractor="parser")).index(EXAMPLES / "corpus")
    monkeypatch.setattr(extraction_pool, "PARSED_IN_THREADS", 10_000)
    (alone := new_graph("threads", extractor="parser")).index(EXAMPLES / "corpus")
    assert counts == [2, 0]
    assert list(shared.export()) == list(alone.export())


def test_a_killed_process_stops_the_job_with_the_cause_and_the_next_run_resumes(new_graph, monkeypatch):
    graph, others = new_graph(extractor="parser"), set(multiprocessing.active_children())
    start = extraction_pool.ExtractionPool.start

    def start_and_kill(pool, title, text):
        result = start(pool, title, text)
        for process in set(multiprocessing.active_children()) - others:
            process.terminate()
        return result

    with monkeypatch.context() as patch, pytest.raises(ModelError, match="was killed"):
        patch.setattr(extraction_pool.ExtractionPool, "start", start_and_kill)
        graph.add(meetings(40))
    monkeypatch.setattr(extraction_pool, "PARSED_IN_THREADS", 10_000)
    assert not graph.add(meetings(40)).failed
    assert graph.stats().documents == 40
