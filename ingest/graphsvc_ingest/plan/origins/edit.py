"""What a run says about the options and labels of the paths that it is given."""

from dataclasses import dataclass, field, replace

from graphsvc_core.errors import UsageError
from graphsvc_core.metadata import Metadata, folded, followed_by
from graphsvc_ingest.plan.origins.labels import Labels, labels_at
from graphsvc_ingest.readers.records import ReadOptions, plain

_REMEMBERED = ("id_field", "title_field", "text_field", "id_prefix", "summaries", "ocr")
_LABEL = "metadata."


@dataclass(frozen=True, slots=True)
class Edit:
    """The options that a run gives, and the names of those to forget."""

    given: ReadOptions = field(default_factory=ReadOptions)
    unset: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        known = [*(name.replace("_", "-") for name in _REMEMBERED), "vocabulary", "metadata"]
        for name in sorted(self.unset):
            if name.replace("_", "-") not in known and not name.startswith(_LABEL):
                raise UsageError(f"--unset takes {', '.join(known)} or metadata.KEY, not {name!r}.")
        if len({folded(str(key)) for key in self.given.metadata}) < len(self.given.metadata):
            raise UsageError("A metadata key is given twice. Keys are the same in any case.")

    @property
    def has_labels(self) -> bool:
        return bool(self.given.metadata) or any(name.startswith("metadata") for name in self.unset)

    @property
    def unset_keys(self) -> list[str]:
        return [name.removeprefix(_LABEL) for name in sorted(self.unset) if name.startswith(_LABEL)]

    def applied(self, options: ReadOptions) -> ReadOptions:
        """Return `options` after the edit, apart from their labels."""
        unset = {name.replace("-", "_") for name in self.unset}
        values = {
            name: getattr(self.given, name) or getattr(ReadOptions() if name in unset else options, name)
            for name in _REMEMBERED
        }
        return replace(options, **values)

    def relabelled(self, labels: Labels, path: str) -> Labels:
        """Return `labels` after the edit of one path. The paths inside it keep their own."""
        if not self.has_labels:
            return labels
        keys = self.unset_keys
        if "metadata" in self.unset:
            keys += labels_at(labels, path)
        given: Metadata = followed_by(labels.get(path, {}), dict.fromkeys(keys))
        given = followed_by(given, plain(self.given.metadata))
        if not path:  # there is no outer label to take away
            given = {key: value for key, value in given.items() if value is not None}
        return {name: kept for name, kept in (labels | {path: given}).items() if kept}
