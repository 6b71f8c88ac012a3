"""The release of Salt that saltgo answers as."""

from typing import Any

from saltgo_host import dunders


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return dunders.Functions("salt")["test.version"]()
    if name == "__version_info__":
        return tuple(int(part) for part in __getattr__("__version__").split("."))
    raise AttributeError(f"salt.version.{name} is not available to extensions in saltgo")
