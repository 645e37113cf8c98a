"""The paths that Windows takes, with the POSIX names removed from every process."""

import os
import subprocess
import sys

import pytest

from graphsvc import Client
from service_support import Served
from support import ADA, BORIS, found

pytestmark = pytest.mark.slow

WITHOUT_POSIX = """
import mmap, os, signal
del mmap.MAP_PRIVATE, os.getpgid, os.nice, os.sched_getaffinity, signal.pthread_kill
"""


def test_it_indexes_changes_and_serves_without_them(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(WITHOUT_POSIX)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    assert subprocess.run([sys.executable, "-c", "import os; os.nice"], capture_output=True).returncode
    with Served(tmp_path / "store", api_key="k", extractor="names") as service, Client(service.url, "k") as client:
        for record in (ADA, BORIS):
            assert client.add([record]).added == 1
        assert found(client.search("Boris Tarn", filter={"id": BORIS["id"]})) == [BORIS["id"]]
        assert client.delete(filter={"id": ADA["id"]}).deleted == 1
