"""Differences between dictionaries."""

from typing import Any, Dict, Mapping, Set


class DictDiffer:
    def __init__(self, current_dict: Mapping[Any, Any], past_dict: Mapping[Any, Any]) -> None:
        self.current_dict, self.past_dict = current_dict, past_dict

    def added(self) -> Set[Any]:
        return set(self.current_dict) - set(self.past_dict)

    def removed(self) -> Set[Any]:
        return set(self.past_dict) - set(self.current_dict)

    def unchanged(self) -> Set[Any]:
        shared = set(self.current_dict) & set(self.past_dict)
        return {key for key in shared if self.current_dict[key] == self.past_dict[key]}

    def changed(self) -> Set[Any]:
        return set(self.current_dict) - self.added() - self.unchanged()


diff = DictDiffer


def deep_diff(old: Mapping[Any, Any], new: Mapping[Any, Any], ignore: Any = None) -> Dict[str, Any]:
    """Return, under old and new, the parts of each that the other lacks."""

    def own(one: Mapping[Any, Any], other: Mapping[Any, Any]) -> Dict[Any, Any]:
        parts = {}
        for key, item in one.items():
            if key in (ignore or ()) or key in other and other[key] == item:
                continue
            nested = isinstance(item, Mapping) and isinstance(other.get(key), Mapping)
            parts[key] = own(item, other[key]) if nested else item
        return parts

    return {side: parts for side, parts in (("old", own(old, new)), ("new", own(new, old))) if parts}
