"""Running the command in a process that is forked from one which has loaded the libraries. That spares seconds.

A test that changes more of the environment than graphsvc's settings gets a new interpreter, as libraries read theirs
when they are imported.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from graphsvc import kernels
from graphsvc.cli.main import main

_READ_LATE = ("GRAPHSVC_", "NEO4J_", "PYTEST_", "XDG_STATE_HOME")
_PRELOADED = [
    "graphsvc.cli.main",
    "graphsvc.knowledge_graph",
    *(f"graphsvc.kernels.{name}" for name in kernels.__all__),
    "graphsvc_ingest.jobs",
    "graphsvc_ingest.extractors.parsing.pipelines",
    "huggingface_hub.file_download",
    "neo4j",
    "onnxruntime",
    "wordfreq",
]


def _read_early():
    return {name: value for name, value in os.environ.items() if not name.startswith(_READ_LATE)}


_FIRST_ENVIRONMENT = _read_early()


def can_fork():
    return sys.platform == "linux" and _read_early() == _FIRST_ENVIRONMENT


def run_forked(arguments, timeout):
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, "stdout"), Path(folder, "stderr")]
        process = _context().Process(target=_run, args=(arguments, dict(os.environ), Path.cwd(), outputs))
        process.start()
        process.join(timeout)
        if process.is_alive():
            process.kill()
            raise subprocess.TimeoutExpired(arguments, timeout)
        return subprocess.CompletedProcess(arguments, process.exitcode, *(path.read_text("utf-8") for path in outputs))


@cache
def _context():
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_PRELOADED)
    return context


def _run(arguments, environment, folder, outputs):
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    sys.argv = ["graphsvc", *arguments]
    main()
