"""The dev splits that the `graph` mode is fitted to."""

import subprocess
import sys
from pathlib import Path

from invented import FILES
from look_alikes import SETS
from path_worlds import DEV

from graphsvc import KnowledgeGraph

# Not locomo, herb or dragonball, whose licences bar commercial use.
WORKING = ("minutes", "handbook", "contractnli", "mtrag-cloud", "beam")
DOCUMENTS = ("obliqa", "tatqa", "qmsum", "covidqa", "doc2dial", *WORKING)
PUBLIC = ("2wiki-dev", "2wiki-dev-untitled", "hotpotqa", "musique", "nq", "news", *DOCUMENTS)
PATHS = tuple(DEV)
ALIKE = tuple(SETS)
GENERATED = (*PATHS, *ALIKE)


def prepared(data: Path, store: Path, name: str) -> Path:
    """Return the folder of a data set, once STORE has a collection of its name.

    A set that DATA lacks is generated into STORE. A collection that is there already is only checked, in seconds.
    """
    generated = store / "generated"
    folder = data / name if (data / name).exists() else generated / name
    if not folder.exists():
        if name in PATHS:
            command = ["path_corpus.py", generated]
        elif name in ALIKE:
            command = ["look_alikes.py", generated]
        elif name in FILES:
            command = ["invented.py", generated]
        else:
            command = ["untitled.py", data / name.removesuffix("-untitled"), generated]
        subprocess.run([sys.executable, Path(__file__).with_name(command[0]), *command[1:]], check=True)
    with KnowledgeGraph(store, name) as graph:
        graph.index(folder / "files" if (folder / "files").exists() else folder / "corpus.jsonl")
    return folder
