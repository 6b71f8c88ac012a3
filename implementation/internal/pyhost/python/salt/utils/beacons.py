"""Beacon configuration."""

from typing import Any, Dict, Iterable, Mapping


def list_to_dict(config: Iterable[Mapping[str, Any]]) -> Dict[str, Any]:
    return {key: value for item in config for key, value in item.items()}
