"""Compiled search obeys Numba's own settings. One small file of kernels stands for all."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import graphsvc.kernels
from support import PETREL, cli

pytestmark = pytest.mark.slow

PROBE = """
from graphsvc.kernels.compiling import kernel
from graphsvc.kernels.layouts import Rows

@kernel
def item(rows: Rows, position: int) -> int:
    return rows[position]
"""
USE = """
import numpy as np
from graphsvc.kernels.probe import item
print("compiled" if item.stats.cache_misses else "loaded", item(np.arange(3), {position}))
"""


@pytest.fixture
def probe(tmp_path):
    """Calls a kernel in a process of its own, in a copy of the kernels' package."""
    package = tmp_path / "graphsvc/kernels"
    shutil.copytree(Path(graphsvc.kernels.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "graphsvc/__init__.py").touch()
    (package / "probe.py").write_text(PROBE)

    def run(position=1, **settings):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
        environment |= {"NUMBA_CACHE_DIR": str(tmp_path / "numba"), "PYTHONPATH": str(tmp_path), **settings}
        command = [sys.executable, "-c", USE.format(position=position)]
        done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, check=False)
        return done.stdout.strip() or done.stderr.strip().splitlines()[-1]

    return run


def test_two_kinds_of_processor_share_the_cache_folder_that_is_set(probe, tmp_path):
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    assert [probe(), probe(**generic), probe(), probe(**generic)] == ["compiled 1"] * 2 + ["loaded 1"] * 2
    assert {path.relative_to(tmp_path).parts[0] for path in tmp_path.rglob("*.nbc")} == {"numba"}


def test_checking_bounds_or_changing_a_shared_file_compiles_again(probe, tmp_path):
    assert probe() == "compiled 1"
    assert probe(position=3, NUMBA_BOUNDSCHECK="1").startswith("IndexError")
    assert probe() == "loaded 1"
    with (tmp_path / "graphsvc/kernels/common.py").open("a") as file:
        file.write("# changed\n")
    assert probe() == "compiled 1"


def test_search_gives_the_same_hits_uncompiled(example_store, monkeypatch):
    arguments = "search", PETREL, "--mode", "graph", "--store", example_store, "--json"

    def hits():
        done = cli(*arguments)
        assert (done.returncode, done.stderr) == (0, "")
        return [(hit["passage_id"], hit["path"], round(hit["score"], 3)) for hit in json.loads(done.stdout)["results"]]

    compiled = hits()
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    assert hits() == compiled
