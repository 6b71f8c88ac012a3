"""JSON that keeps non-ASCII text readable and accepts the dunders."""

import json
from json import load, loads
from typing import IO, Any, Mapping

__all__ = ["dump", "dumps", "load", "loads"]


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"Object of type {type(value).__name__} is not JSON serializable")


def dumps(obj: object, **kwargs: Any) -> str:
    options: Any = {"ensure_ascii": False, "default": _plain, **kwargs}
    return json.dumps(obj, **options)


def dump(obj: object, fp: IO[str], **kwargs: Any) -> None:
    fp.write(dumps(obj, **kwargs))
