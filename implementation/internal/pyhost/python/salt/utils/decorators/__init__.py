"""Decorators for an extension's functions."""

import functools
import importlib.util
import sys
from types import ModuleType
from typing import Any, Callable, Dict, Optional

from salt import _submodule

Function = Callable[..., Any]


def __getattr__(name: str) -> ModuleType:
    return _submodule(__name__, name)


def identical_signature_wrapper(original: Function, wrapped: Function) -> Function:
    return functools.wraps(original)(wrapped)


def memoize(function: Function) -> Function:
    answers: Dict[str, Any] = {}

    @functools.wraps(function)
    def remembering(*args: object, **kwargs: object) -> Any:
        key = repr((args, sorted(kwargs.items())))
        if key not in answers:
            answers[key] = function(*args, **kwargs)
        return answers[key]

    return remembering


def depends(*needs: object, fallback_function: Optional[Function] = None, **_: object) -> Any:
    """Leave a function out unless each need is true, or names a Python module that there is."""

    def is_met(need: object) -> bool:
        if isinstance(need, str):
            return need in sys.modules or importlib.util.find_spec(need.partition(".")[0]) is not None
        return bool(need)

    def decorate(function: Function) -> Optional[Function]:
        if all(map(is_met, needs)):
            return function
        if fallback_function is None:
            return None
        fallback = fallback_function
        return lambda *args, **kwargs: fallback(*args, **kwargs)

    return decorate


Depends = depends
