"""Ordering versions."""

import functools
import logging
import re
from typing import Any, Callable, List, Optional, Tuple

OPERATORS = {"<": (-1,), "<=": (-1, 0), "==": (0,), "!=": (-1, 1), ">=": (0, 1), ">": (1,)}


@functools.total_ordering
class LooseVersion:
    """Runs of digits and of letters, compared in turn."""

    def __init__(self, vstring: str) -> None:
        self.vstring = str(vstring)
        parts = re.findall(r"\d+|[a-z]+|[^\da-z.]+", self.vstring)
        self.version: List[Any] = [int(part) if part.isdigit() else part for part in parts]

    def _key(self) -> List[Tuple[int, Any]]:
        return [(0, part) if isinstance(part, int) else (1, part) for part in self.version]

    def __eq__(self, other: object) -> bool:
        return self._key() == type(self)(str(other))._key()

    def __lt__(self, other: object) -> bool:
        return self._key() < type(self)(str(other))._key()

    def __hash__(self) -> int:
        return hash(tuple(self._key()))

    def __str__(self) -> str:
        return self.vstring


class Version(LooseVersion):
    """As in Python's packaging: 1.0 is 1.0.0, after 1.0rc1 and before 1.0.post1."""

    def _key(self) -> List[Tuple[int, Any]]:
        stages = {"dev": -4, "a": -3, "alpha": -3, "b": -2, "beta": -2, "c": -1, "rc": -1}
        parts = [part for part in self.version if part not in ("v", "-", "_")]
        count = next((i for i, part in enumerate(parts) if isinstance(part, str)), len(parts))
        release = parts[:count]
        while release and release[-1] == 0:
            release.pop()
        rest = [(2, part) if isinstance(part, int) else (stages.get(part, 1), part) for part in parts[count:]]
        return [(0, release), *rest, (0, "")]


StrictVersion = parse = Version


def version_cmp(pkg1: object, pkg2: object, ignore_epoch: bool = False) -> int:
    first, second = (LooseVersion(str(v).split(":", 1)[-1] if ignore_epoch else str(v)) for v in (pkg1, pkg2))
    return (first > second) - (first < second)


def compare(
    ver1: str = "",
    oper: str = "==",
    ver2: str = "",
    cmp_func: Optional[Callable[..., int]] = None,
    ignore_epoch: bool = False,
) -> bool:
    order = (cmp_func or version_cmp)(ver1, ver2, ignore_epoch=ignore_epoch)
    return order is not None and max(-1, min(order, 1)) in OPERATORS.get(oper, ())


def warn_until(version: object, message: str, *_: object, **__: object) -> None:
    logging.getLogger(__name__).warning(message.replace("{version}", str(version)))


warn_until_date = warn_until
