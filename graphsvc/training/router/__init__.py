"""Training a collection's own router."""

from importlib.util import find_spec

from graphsvc_core.errors import UsageError


def require_trainer() -> None:
    """Call this before importing `fitting`, which needs scikit-learn."""
    if not find_spec("sklearn"):
        raise UsageError("Training a router needs the extra `research`. Run `pip install '.[research]'` in the clone.")
