import shutil
import subprocess
import sys
import sysconfig

import pytest

import graphsvc
from support import ROOT

pytestmark = pytest.mark.slow

SCRIPT = """
import graphsvc
with graphsvc.KnowledgeGraph(extractor="names") as graph:
    graph.add([{"id": "a", "text": "Ada Quill lived in Kelmouth."}])
    print(graph.search("Where did Ada Quill live?").results[0].document_id, graphsvc.__file__)
"""


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_works_outside_the_checkout_beside_scripts_with_awkward_names(tmp_path, origin, monkeypatch):
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "graphsvc-data", "neo4j-data", "__pycache__")
    )
    if origin == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", source)
        requirement = next((tmp_path / "dist").glob("*.whl"))
    else:
        for arguments in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=t", "-c", "user.email=t@example.org", "commit", "-m", "t"],
        ):
            run("git", *arguments, cwd=source)
        monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")  # compiling takes a minute, and the wheel shows that it works
        requirement = f"git+{source.as_uri()}"
    # The new environment borrows this one's dependencies. A path file's own path files are not read, so it cannot
    # see the editable install.
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    (next((tmp_path / "env" / "lib").glob("*/site-packages")) / "borrowed.pth").write_text(
        sysconfig.get_path("purelib")
    )
    python = tmp_path / "env" / "bin" / "python"
    run(python, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--ignore-installed", requirement)
    shutil.rmtree(source)

    for name in ("ingest.py", "router.py", "core.py"):
        (tmp_path / name).write_text(SCRIPT)
    document, module = run(python, "ingest.py", cwd=tmp_path).split()
    assert document == "a"
    assert module.startswith(str(tmp_path / "env"))
    statements = (
        "from graphsvc_core.stores.neo4j.cypher import *; print(statement('counts'), *FOLDER.glob('explore/*'))"
    )
    assert all(part in run(python, "-c", statements, cwd=tmp_path) for part in ("COUNT", "style.grass"))
    assert "Kelmouth" in run(python.with_name("graphsvc"), "search", "Ada Quill", cwd=tmp_path)


def test_every_public_name_can_be_imported():
    assert all(getattr(graphsvc, name) for name in graphsvc.__all__)
    with pytest.raises(AttributeError):
        graphsvc.absent  # noqa: B018
