"""Copies of functions."""

import functools
import types
from typing import Any, Callable, Dict, Optional


def namespaced_function(function: Any, global_dict: Dict[str, Any], *_: object, **__: object) -> Any:
    """Return the function with another module's globals, so that it sees that module's dunders."""
    if "<locals>" in function.__qualname__:  # one of saltgo's own, which finds them itself
        return function
    for name, item in function.__globals__.items():
        global_dict.setdefault(name, item)
    copy = types.FunctionType(
        function.__code__, global_dict, function.__name__, function.__defaults__, function.__closure__
    )
    copy.__kwdefaults__ = function.__kwdefaults__
    vars(copy).update(vars(function))
    return copy


def alias_function(fun: Callable[..., Any], name: str, doc: Optional[str] = None) -> Callable[..., Any]:
    @functools.wraps(fun)
    def alias(*args: object, **kwargs: object) -> Any:
        return fun(*args, **kwargs)

    alias.__name__ = name
    alias.__doc__ = doc or f"This function is an alias of ``{fun.__name__}``.\n{fun.__doc__ or ''}"
    return alias
