"""Virtual tokens (SPRING): trained vectors that stand between the passages and the question of a frozen reader."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphsvc_core.errors import ModelError, UsageError
from graphsvc_core.files.private import replacing
from graphsvc_core.models.pretrained import has_local_extra

_FORMAT = "graphsvc virtual tokens"
_PLAIN = 1  # the version of the format without deep tokens
_DEEP = 2  # and that with them


@dataclass(frozen=True, slots=True)
class VirtualTokens:
    """The base model is known by `base_digest`, of its weights; its name is for people, and for finding it.

    `vectors` has a row for each token; for deep tokens, a row for each token and layer.
    """

    vectors: NDArray[np.float32]
    base_model: str
    base_digest: str
    questions: Sequence[str] = ()  # hashes of those that they were trained on

    def first(self, count: int | None) -> NDArray[np.float32]:
        if count is not None and count > len(self.vectors):
            raise UsageError(f"The token count is {count}, but the file holds {len(self.vectors)} tokens. Lower it.")
        return self.vectors[:count]

    def require_base(self, name: str, digest: str) -> None:
        if digest != self.base_digest:
            raise UsageError(
                f"These tokens were trained for {self.base_model}, and mean nothing to {name}, whose weights differ. "
                "Name that model with --reader, or train tokens for this one."
            )

    def save(self, path: Path, more: Mapping[str, Any] | None = None, **notes: str) -> None:
        """A file that is there is whole. A checkpoint has `more` arrays."""
        from safetensors.numpy import save

        version = _DEEP if self.vectors.ndim == 3 else _PLAIN
        about = {"format": _FORMAT, "version": str(version), "questions": " ".join(self.questions)}
        about |= {"base_model": self.base_model, "base_digest": self.base_digest}
        with replacing(path, private=False) as draft:
            draft.write_bytes(save({"vectors": self.vectors, **(more or {})}, about | notes))


def read_tokens(path: Path) -> tuple[VirtualTokens, dict[str, Any], dict[str, str]]:
    """The tokens, and all the file's arrays and notes."""
    if not has_local_extra():
        raise ModelError("Virtual tokens need the extra `local` (pip install '.[local]' in the clone).")
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path.expanduser(), "np") as file:
            notes = file.metadata() or {}
            if notes["format"] != _FORMAT:
                raise ValueError
            if (version := int(notes["version"])) > _DEEP:
                raise UsageError(f"The tokens in {path} have format {notes['version']}. Upgrade graphsvc.")
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if arrays["vectors"].ndim != (3 if version == _DEEP else 2) or not np.isfinite(arrays["vectors"]).all():
            raise ValueError
        questions = notes.get("questions", "").split()
        return VirtualTokens(arrays["vectors"], notes["base_model"], notes["base_digest"], questions), arrays, notes
    except UsageError:
        raise
    except OSError:
        raise UsageError(f"The tokens file {path} cannot be read. Check the path.") from None
    except (SafetensorError, ValueError, KeyError):
        raise UsageError(f"{path} is damaged, or is not what `graphsvc train tokens` writes.") from None
