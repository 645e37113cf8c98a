"""Functions that are written over one record of options, and called with its fields as arguments."""

import inspect
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, overload

_P = ParamSpec("_P")
_R = TypeVar("_R")
_F = TypeVar("_F")
_G = TypeVar("_G")
_T = TypeVar("_T")


class taking(Generic[_P, _R]):
    """Makes the method `search(self, question, options)` into `search(self, question, k=5, *, mode=None, ...)`."""

    def __init__(self, record: Callable[_P, _R]) -> None:
        self._record = record

    @overload
    def __call__(self, method: Callable[[Any, _R], _T]) -> Callable[Concatenate[Any, _P], _T]: ...

    @overload
    def __call__(self, method: Callable[[Any, _F, _R], _T]) -> Callable[Concatenate[Any, _F, _P], _T]: ...

    @overload
    def __call__(self, method: Callable[[Any, _F, _G, _R], _T]) -> Callable[Concatenate[Any, _F, _G, _P], _T]: ...

    def __call__(self, method: Callable[..., Any]) -> Any:
        return spread(method, list(inspect.signature(self._record).parameters.values()), self._record)


def spread(function: Callable[..., Any], fields: Sequence[inspect.Parameter], record: Callable[..., Any]) -> Any:
    """`function` with `fields` in place of its parameter `options`, also for `help`, Typer and mocks."""
    own = inspect.signature(function)
    parameters = [new for old in own.parameters.values() for new in (fields if old.name == "options" else [old])]
    signature = own.replace(parameters=parameters)
    positional = [each.name for each in parameters if each.kind != each.KEYWORD_ONLY]
    required = {each.name for each in parameters if each.default is each.empty}

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        given = dict(zip(positional, args, strict=False)) | kwargs
        if len(given) != len(args) + len(kwargs) or not required <= given.keys() <= signature.parameters.keys():
            signature.bind(*args, **kwargs)  # which is slow, and says what is wrong
        options = record(**{field.name: given.pop(field.name) for field in fields if field.name in given})
        return function(**given, options=options)

    vars(call).update(__signature__=signature)
    call.__annotations__ = {each.name: each.annotation for each in parameters} | {"return": own.return_annotation}
    return call
