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


def decode(data: Any, encoding: "str | None" = None, *_: object, keep: bool = False, **__: object) -> Any:
    """Return a copy in which bytes are text."""
    if isinstance(data, Mapping):
        return {decode(k, encoding, keep=keep): decode(v, encoding, keep=keep) for k, v in data.items()}
    if isinstance(data, (list, tuple)):
        return [decode(item, encoding, keep=keep) for item in data]
    try:
        return data.decode(encoding or "utf-8") if isinstance(data, bytes) else data
    except UnicodeDecodeError:
        if keep:
            return data
        raise


decode_dict = decode_list = decode


def is_list(value: object) -> bool:
    return isinstance(value, list)


def repack_dictlist(data: Any, *_: object, **__: object) -> Dict[Any, Any]:
    """Make one dictionary of a list of names and of dictionaries with one key."""
    if isinstance(data, Mapping):
        return dict(data)
    pairs = (item.items() if isinstance(item, Mapping) else [(item, None)] for item in data or ())
    return {key: value for items in pairs for key, value in items}
