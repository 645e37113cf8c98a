"""These share one cluster, and the last test with it kills a node."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from importlib.util import find_spec

import pytest

from graphsvc import ClusterError, KnowledgeGraph, NotFoundError, UsageError, __version__
from graphsvc_ingest.readers.folders import find_files
from graphsvc_ingest.run.ray import stages
from ray_support import ENVIRONMENT, RayCluster
from support import COMMAND, EXAMPLES, cli, invented_names, on_neo4j, unavailable, write_lines

pytestmark = [pytest.mark.xdist_group("neo4j"), pytest.mark.slow]


@pytest.fixture(scope="module")
def cluster():
    if not find_spec("ray"):
        unavailable("the extra `ray` is not installed")
    if sys.platform != "linux":
        pytest.skip("Ray has clusters only on Linux")
    with RayCluster() as started:
        yield started


def on(cluster, *arguments):
    return cli("index", *arguments, "--json", "--ray", cluster.address, env={**os.environ, **ENVIRONMENT})


def stored(graph):
    try:
        return graph.stats().documents
    except NotFoundError:
        return 0


@on_neo4j
def test_a_cluster_gives_the_export_failures_and_warnings_of_one_process(cluster, address, spacy_pipeline, tmp_path):
    folder = shutil.copytree(EXAMPLES / "corpus", tmp_path / "corpus")
    (folder / "empty.txt").touch()
    (folder / "broken.pdf").write_text("not a PDF")
    (folder / "long.txt").write_text(" ".join(f"{name} sang in Kelmouth." for name in invented_names(150)))
    write_lines(folder / "twice.jsonl", [{"id": "a", "title": title, "text": "It sank."} for title in ("Tern", "Auk")])
    options = folder, "--extractor", "parser", "--passage-words", "15", "--sync"
    alone, shared = (
        cli("index", *options, "--json", "--store", tmp_path / "one"),
        on(cluster, *options, "--store", address),
    )

    expected, result = json.loads(alone.stdout), json.loads(shared.stdout)
    assert {**result, "revision": ""} == {**expected, "revision": ""}
    assert (len(result["failed"]), shared.stderr.count("empty.txt: it is empty")) == (2, 1)
    with KnowledgeGraph(tmp_path / "one") as one, KnowledgeGraph(address) as other:
        assert list(other.export()) == list(one.export())


def test_a_worker_that_is_killed_midway_changes_nothing(cluster, new_graph, address, tmp_path):
    records = [
        {"id": f"{at} {name}", "text": f"{name} {deed} in Kelmouth. " + "The weather was fine all that year. " * 5}
        for at, deed in enumerate(["sang", "rowed", "wed", "died"])
        for name in invented_names(300)
    ]
    path, shared, alone = write_lines(tmp_path / "records.jsonl", records), new_graph(), new_graph("alone")
    command = [*COMMAND, "index", path, "--extractor", "names", "--store", address, "--ray", cluster.address]
    with subprocess.Popen(command, env={**os.environ, **ENVIRONMENT}) as job:
        try:
            while not (before := stored(shared)) and job.poll() is None:
                time.sleep(0.05)
            cluster.kill_last_node()
            assert 0 < before < len(records) / 2
            assert job.wait(300) == 0
        finally:
            job.kill()
    alone.index(path)
    assert list(shared.export()) == list(alone.export())


def read_as_a_node(file, expected):
    [rows] = stages.read(stages.packed([stages.Order(file)]), 0, expected)
    return next(stages.unpacked(rows))


@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: os.utime(path, (0, 0))])
def test_a_node_with_another_file_or_none_lists_it_as_failed(tmp_path, harm):
    path = write_lines(tmp_path / "records.jsonl", [{"text": "Here."}])
    [file] = find_files([path])[0].files
    harm(path)
    item, _ = read_as_a_node(file, {}).items
    assert "Every node needs the same files" in item.read.message


def test_a_node_with_another_release_says_so():
    file = find_files([EXAMPLES / "corpus"])[0].files[0]
    assert read_as_a_node(file, stages.releases("graphsvc")).error is None
    assert f"has graphsvc {__version__}, and not 0.0.1" in str(read_as_a_node(file, {"graphsvc": "0.0.1"}).error)


def test_a_wrong_address_is_refused_before_anything_is_made(graph, store):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(ClusterError, match="No Ray cluster answers"):
            graph.index(EXAMPLES / "corpus", ray=f"127.0.0.1:{silent.getsockname()[1]}")
    for address in ("", "head", "ray://127.0.0.1:10001", "127.0.0.1:port"):
        with pytest.raises(UsageError, match="HOST:PORT"):
            graph.index(EXAMPLES / "corpus", ray=address)
    assert store.head() is None
