"""Merging dictionaries."""

from typing import Any, Mapping, MutableMapping

from saltgo_host import channel


def update(
    dest: MutableMapping[Any, Any],
    upd: Mapping[Any, Any],
    recursive_update: bool = True,
    merge_lists: bool = False,
) -> MutableMapping[Any, Any]:
    """Merge upd into dest, and return dest."""
    for key, new in upd.items():
        old = dest.get(key) if recursive_update else None
        if isinstance(old, MutableMapping) and isinstance(new, Mapping):
            update(old, new, merge_lists=merge_lists)
        elif merge_lists and isinstance(old, list) and isinstance(new, list):
            dest[key] = old + [item for item in new if item not in old]
        else:
            dest[key] = new
    return dest


def merge(
    obj_a: object, obj_b: object, strategy: str = "smart", renderer: str = "yaml", merge_lists: bool = False
) -> Any:
    """Return a merged copy, by one of pillar's merge strategies."""
    return channel.request("data.merge", data=obj_a, other=obj_b, strategy=strategy, merge_lists=merge_lists)
