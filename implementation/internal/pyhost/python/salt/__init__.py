"""What saltgo gives extensions of Salt's Python interface. See docs/saltgo/python-extensions.md."""

import importlib
from types import ModuleType


def _submodule(package: str, name: str) -> ModuleType:
    """Import on use, since extensions count on Salt having imported most of itself already."""
    if name.startswith("_"):
        raise AttributeError(name)
    try:
        return importlib.import_module(f"{package}.{name}")
    except ImportError as missing:
        raise AttributeError(str(missing)) from None


def __getattr__(name: str) -> ModuleType:
    return _submodule(__name__, name)
