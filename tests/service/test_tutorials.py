"""The tutorials' commands, run as they are written. What the next paragraph first sets in code must be printed."""

import re
import shlex

import pytest

from support import ROOT, cli, on_neo4j

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("spacy_pipeline")]

STEP = re.compile(r"^    graphsvc (.*)\n\n(?:(?!#)[^`\n]*`(?!graphsvc|index)([^`\n]*)`)?", re.M)


def follow(page, address):
    steps = STEP.findall((ROOT / "docs" / page).read_text())
    assert len(steps) > 1
    for command, promised in steps:
        arguments = [str(ROOT / own) if own.startswith("examples/") else own for own in shlex.split(command)]
        done = cli(*arguments, "--store", address)
        assert done.returncode == 0, done.stderr
        assert promised in (done.stdout.split("\n\n")[0] if arguments[0] == "ask" else done.stdout), done.stdout


def test_from_a_messy_folder_to_answers(address):
    follow("tutorial.md", address)


@on_neo4j
def test_neo4j_and_a_schema(address):
    follow("tutorial-neo4j.md", address)
