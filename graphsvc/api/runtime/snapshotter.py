"""Saving a collection's snapshot from a process of its own, because that takes several times the snapshot's memory."""

import json
import os
import subprocess
import sys
from contextlib import closing
from dataclasses import asdict

from graphsvc.snapshot.build.refresh import current_snapshot
from graphsvc_core.records import CollectionSettings
from graphsvc_core.settings import load_settings
from graphsvc_core.stores import open_store
from graphsvc_core.stores.protocol import Head


def save_snapshot_apart(collection: str) -> Head | None:
    """The revision that it is of. After `None`, the caller builds the snapshot itself, and learns the cause then."""
    command = [sys.executable, "-P", "-m", "graphsvc.api.runtime.snapshotter"]
    done = subprocess.run(command, input=json.dumps(collection).encode(), capture_output=True, check=False)
    if done.returncode:
        return None
    head = json.loads(done.stdout)
    return Head(head["revision"], CollectionSettings(**head["settings"]))


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)  # searches come first
    with closing(open_store(load_settings(collection=json.load(sys.stdin)))) as store:
        print(json.dumps(asdict(current_snapshot(store)[0])))
