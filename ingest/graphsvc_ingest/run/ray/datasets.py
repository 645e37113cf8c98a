"""A job's two passes over its files, each as a Ray Data pipeline whose output comes back in order."""

import logging
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import ray
import ray.data
from ray.exceptions import RayError

from graphsvc_core.errors import ClusterError
from graphsvc_core.records import CollectionSettings
from graphsvc_ingest.plan.identity import Seen
from graphsvc_ingest.plan.survey import Survey, by_file
from graphsvc_ingest.plan.tasks import Prepared, Task
from graphsvc_ingest.readers.folders import File
from graphsvc_ingest.readers.records import Item
from graphsvc_ingest.run.ray import stages
from graphsvc_ingest.run.ray.connection import cause_of
from graphsvc_ingest.run.ray.stages import Order, Parcel

_ORDER_FILES = 64  # the most that one reading task gets
_ORDER_BYTES = 4_000_000  # likewise, unless it is a single file
_BLOCK_BYTES = 16_000  # Ray hands out work by the block, and this makes a block about one parcel
# What an actor reserves. Each core has an actor of both stages, and all still fit if half are lost.
_CPU_SHARE = 0.2
_READING_CPU_SHARE = 0.1  # were it the same, Ray would fuse the stages, and one actor would get a whole file
_RETRIES = 5  # of work whose process died. Ray would try for ever a file that crashes its reader
_PASSAGES_PER_ACTOR = 100  # a smaller job starts fewer
_PASSAGE_CHARACTERS = 500


class Cluster:
    """For one job, while Ray is connected."""

    def __init__(self, models: Path | None) -> None:
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)  # the job shows its own progress and errors
        warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")  # nothing else limits retries
        self._models = models and models.absolute()
        self._prepared: defaultdict[str, Prepared] = defaultdict(lambda: Prepared({}, {}))
        self.usage = Counter[str]()
        self._cores = int(ray.cluster_resources().get("CPU", 0))
        if not self._cores:
            raise ClusterError("The Ray cluster has no CPUs. Add a worker with `ray start --address`.")

    def read(self, files: Sequence[File]) -> Iterator[Iterator[Item]]:
        """The items of each file."""
        if files:
            yield from self._by_file(self._reading([Order(file) for file in files], 0), files, warn=True)

    def prepare(
        self, survey: Survey, documents: Sequence[Seen], settings: CollectionSettings, files: Sequence[File]
    ) -> Iterator[Iterator[Item]]:
        """`read`, for these documents alone. Their model work is kept for `with_work`.

        An endpoint is called by the writer only, which has the keys, the budget and the cache of replies.
        """
        if not files:
            return
        wanted = by_file(documents)
        orders = [Order(file, {own: seen.id for own, seen in wanted[file].items()}) for file in files]
        dataset = self._reading(orders, settings.passage_words)
        passages = survey.size // _PASSAGE_CHARACTERS
        actors = min(self._cores, passages // _PASSAGES_PER_ACTOR + 1)
        expected = stages.releases(
            "graphsvc", *([settings.spacy_model] if settings.spacy_model and not self._models else [])
        )
        for stage, needed in (
            (stages.Extract, settings.extractor != "llm" and not survey.job.extras.triples),
            (stages.Encode, not settings.encoder_is_remote),
        ):
            if needed:
                dataset = dataset.map_batches(
                    stage,
                    batch_size=None,
                    fn_constructor_args=(settings, self._models, expected),
                    compute=ray.data.ActorPoolStrategy(size=actors),
                    num_cpus=_CPU_SHARE,
                    max_task_retries=_RETRIES,
                )
        yield from self._by_file(dataset, files, warn=False)

    def with_work(self, tasks: Iterable[Task]) -> Iterator[Task]:
        return (task._replace(prepared=self._prepared.pop(task.document.id, None)) for task in tasks)

    def _reading(self, orders: list[Order], passage_words: int) -> Any:
        groups = list[list[Order]]()
        size = 0
        for file, wanted in orders:
            if not groups or len(groups[-1]) >= _ORDER_FILES or size >= _ORDER_BYTES:
                groups.append([])
                size = 0
            groups[-1].append(Order(replace(file, path=file.path.absolute()), wanted))
            size += file.status.st_size
        rows = [{name: column[0] for name, column in stages.packed(group).items()} for group in groups]
        dataset: Any = ray.data.from_items(rows, override_num_blocks=len(rows))
        context = dataset.context
        context.execution_options.preserve_order = True
        context.target_max_block_size = _BLOCK_BYTES
        context.target_min_block_size = 1
        context.enable_progress_bars = context.print_on_execution_start = False
        return dataset.map_batches(
            stages.read,
            batch_size=None,
            fn_args=(passage_words, stages.releases("graphsvc")),
            max_retries=_RETRIES,
            compute=ray.data.TaskPoolStrategy(size=min(self._cores, len(rows))),
            num_cpus=_READING_CPU_SHARE,
        )

    def _by_file(self, dataset: Any, files: Sequence[File], *, warn: bool) -> Iterator[Iterator[Item]]:
        parcels = (parcel for rows in dataset.iter_batches(batch_size=None) for parcel in stages.unpacked(rows))
        items = (item for parcel in parcels for item in self._receive(parcel, warn=warn))
        return (_next_file(items, file) for file in files)

    def _receive(self, parcel: Parcel, *, warn: bool) -> Iterator[Item | None]:
        if parcel.error:
            raise parcel.error
        for piece in parcel.pieces:
            prepared = self._prepared[piece.document_id]
            prepared.passages[piece.text] = piece.vector, piece.findings
            prepared.names.update(piece.names)
            self.usage.update(passages_extracted=bool(piece.findings), passages_encoded=bool(piece.vector))
        for item in parcel.items:  # a warning keeps its place among them, and so its file
            if not isinstance(item, str):
                yield item
            elif warn:
                logging.getLogger("graphsvc.readers").warning("%s", item)


def _next_file(items: Iterator[Item | None], file: File) -> Iterator[Item]:
    try:
        yield from iter(items.__next__, None)
    except RayError as error:
        raise ClusterError(
            f"The Ray cluster failed at {file.path} or a later file ({cause_of(error)}). What was stored stays. "
            "Check that every node has graphsvc and enough memory, and run the job again."
        ) from error
