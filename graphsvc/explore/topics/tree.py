"""A view's topics. They are found when first asked for, and those of a whole revision are kept in the cache."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from graphsvc.explore.templates import Templates
from graphsvc.explore.topics.clustering import Group, cluster
from graphsvc.explore.topics.labels import Labeller, slug
from graphsvc.results import Topic
from graphsvc.snapshot.arrays import Array, Ragged, numbered
from graphsvc.snapshot.build.files import SNAPSHOT_VERSION, Layers
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.view import View
from graphsvc_core.errors import NotFoundError
from graphsvc_core.files.arrays import load_arrays, save_arrays

MOST_DOCUMENTS = 100  # that a topic lists
_LEAST_DOCUMENTS = 3
_PREFIX = f"topics-v3.{SNAPSHOT_VERSION}-"


class Node(NamedTuple):
    """A topic by rows. `passages` has the most typical first, and a document is known by its first passage."""

    label: str
    depth: int
    children: list[str]
    entities: list[int]
    documents: list[int]
    passages: Array


def topic_tree(view: View, layers: Layers) -> dict[str, Node]:
    """By id, each level before the next."""
    file = layers.folder / f"{_PREFIX}{layers.saved.name}"
    is_whole = view.whole.snapshot is layers.snapshot and len(view.snapshot.searched) == len(layers.snapshot.searched)
    return view.derived(_kept, file if is_whole else None, layers.path)


def find_topic(tree: dict[str, Node], name: str) -> Node:
    if (node := tree.get(slug(name))) is None:
        raise NotFoundError(
            f"There is no topic {name[:100]!r}. Topics change with the documents and the filter: list them with "
            "`graphsvc topics`."
        )
    return node


def below(tree: dict[str, Node], parent: Node | None) -> list[Node]:
    return [tree[id] for id in parent.children] if parent else [node for node in tree.values() if not node.depth]


def list_topics(snapshot: Snapshot, tree: dict[str, Node], name: str | None) -> list[Topic]:
    """The main topics; or one, followed by its children."""
    parent = None if name is None else find_topic(tree, name)
    return [
        Topic(
            id=slug(node.label),
            label=node.label,
            size=len(node.passages),
            entities=list(map(snapshot.name, node.entities)),
            documents=[snapshot.document(row)["document_id"] for row in node.documents],
            children=list(node.children),
        )
        for node in [*filter(None, [parent]), *below(tree, parent)]
    ]


def _kept(view: View, file: Path | None, snapshot_file: Path) -> dict[str, Node]:
    if file and (saved := load_arrays(file)):
        passages = Ragged(saved["offsets"], saved["passages"])
        nodes = [Node._make([*row, passages[at]]) for at, row in enumerate(json.loads(saved["nodes"].tobytes()))]
    else:
        nodes = _found(view.snapshot, view.derived(Templates))
        with suppress(OSError):  # they are then found again at each start
            # Without its snapshot the revision is outdated, and a `compact` may have erased words of these labels.
            if file and nodes and snapshot_file.exists():
                _save(file, nodes)
                if not snapshot_file.exists():
                    file.unlink()
    return {slug(node.label): node for node in nodes}


def _save(file: Path, nodes: list[Node]) -> None:
    for old in file.parent.glob("topics-*"):
        old.unlink(missing_ok=True)
    passages = Ragged.of([node.passages.astype(np.int32) for node in nodes], np.int32)
    rows = np.frombuffer(json.dumps([node[:-1] for node in nodes]).encode(), np.uint8)
    save_arrays(file, {"nodes": rows, "offsets": passages.offsets, "passages": passages.values})


def _found(snapshot: Snapshot, templates: Templates) -> list[Node]:
    if not len(snapshot.searched):
        return []
    labeller = Labeller(snapshot, templates)
    nodes = []
    families: list[tuple[list[Group], Node | None]] = [(cluster(snapshot, templates), None)]
    for groups, parent in families:  # which grows, so that the higher topics get the plainer labels
        sizes = [len(group.passages) for group in groups]
        shares = [labeller.shares(g.passages) for g in groups]
        total = sum(size * own for size, own in zip(sizes, shares, strict=True))
        for group, size, inside, documents in zip(groups, sizes, shares, _documents(snapshot, groups), strict=True):
            outside = (total - size * inside) / max(sum(sizes) - size, 1)
            label, entities = labeller.describe(group.passages, group.centre, inside, outside)
            nodes.append(Node(label, parent.depth + 1 if parent else 0, [], entities, documents, group.passages))
            families += [(group.children, nodes[-1])] * bool(group.children)
            if parent:
                parent.children.append(slug(label))
    return nodes


def _documents(snapshot: Snapshot, groups: list[Group]) -> list[list[int]]:
    """For each group, those that have more passages there than in another; if these are few, others that have some.

    A document is the more typical the more of it lies near the group's centre.
    """
    documents, which = numbered(snapshot.openings[np.concatenate([group.passages for group in groups])])
    counts, scores = np.zeros((2, len(groups), len(documents)))
    for at, own in enumerate(np.split(which, np.cumsum([len(group.passages) for group in groups])[:-1])):
        counts[at] = np.bincount(own, minlength=len(documents))
        scores[at] = np.bincount(own, np.linspace(1, 0.1, len(own)), len(documents))
    scores /= np.sqrt(snapshot.siblings.lengths()[documents])
    homes = (counts + scores / (scores.max() + 1)).argmax(axis=0)
    listed = []
    for at, own in enumerate(scores):
        order = np.lexsort((-own, homes != at))[: np.count_nonzero(own)]
        listed.append(documents[order[: np.clip((homes == at).sum(), _LEAST_DOCUMENTS, MOST_DOCUMENTS)]].tolist())
    return listed
