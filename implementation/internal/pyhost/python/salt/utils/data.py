"""Nested data."""

from typing import Any, Dict, Mapping

from saltgo_host import channel


def traverse_dict_and_list(data: object, key: str, default: object = None, delimiter: str = ":") -> Any:
    """Follow a path such as a:b:0, as grains.get does."""
    found = channel.request("data.traverse", data=data, key=key, delimiter=delimiter)
    return found[0] if found else default


traverse_dict = traverse_dict_and_list


def compare_dicts(old: "Mapping[Any, Any] | None" = None, new: "Mapping[Any, Any] | None" = None) -> Any:
    """Return the differences in the form of a state's changes."""
    old, new = old or {}, new or {}
    changes: Dict[Any, Any] = {}
    for key in {**old, **new}:
        if key not in old or key not in new or old[key] != new[key]:
            changes[key] = {"old": old.get(key, ""), "new": new.get(key, "")}
    return changes


def is_true(value: Any = None) -> bool:
    try:
        return float(value) > 0
    except (TypeError, ValueError):
        return value.lower() == "true" if isinstance(value, str) else bool(value)
