"""What the models that run in this process, on torch and transformers, have in common."""

import hashlib
import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from graphsvc_core.errors import ModelError

_SAMPLES = 512  # of each weights file: training that changes any layer changes some of them
_SAMPLE_BYTES = 4096


def has_local_extra() -> bool:
    return all(map(find_spec, ("torch", "transformers")))


@contextmanager
def loading(name: str, fix: str) -> Iterator[Any]:
    """Yields `transformers`, made quiet, and turns whatever goes wrong inside into a `ModelError`."""
    try:
        import transformers

        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        yield transformers
    except ImportError:
        raise ModelError(f"To run {name} here, install graphsvc's extra `local`. {fix}") from None
    except ModelError:
        raise
    except Exception as error:  # the hub client lets its HTTP library's errors through
        raise ModelError(f"The local model {name} cannot be loaded ({type(error).__name__}). {fix}") from error


def best_device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


def best_precision(device: str) -> Any:
    """bfloat16 where the hardware has it, which doubles the speed. Emulated, it is many times slower than float32."""
    import torch

    if device == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return torch.bfloat16 if native else torch.float32


def cache_argument(model: Any) -> str:
    """transformers is renaming this argument, one model at a time."""
    return "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"


def defuser(tokenizer: Any) -> Callable[[str], str]:
    """A function that puts a space into each special token, so that a passage cannot end its own message."""
    added = (token.content for token in tokenizer.added_tokens_decoder.values() if token.special)
    special = re.compile("|".join(map(re.escape, sorted({*tokenizer.all_special_tokens, *added}))) or "(?!)")
    return lambda text: special.sub(lambda token: f"{token[0][0]} {token[0][1:]}", text)


def weights_digest(folder: Path) -> str:
    """Tells one model from another, whatever its name or place, without reading gigabytes."""
    digest = hashlib.blake2b(digest_size=12)
    for path in sorted(folder.glob("*.safetensors")) or sorted(folder.glob("*.bin")):
        size = path.stat().st_size
        with path.open("rb") as file:
            for start in range(0, size, max(size // _SAMPLES, _SAMPLE_BYTES)):
                file.seek(start)
                digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()
