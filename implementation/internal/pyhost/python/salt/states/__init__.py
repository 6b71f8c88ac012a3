"""Each salt.states.NAME forwards to the state module of that name."""

from types import ModuleType

from salt import _submodule


def __getattr__(name: str) -> ModuleType:
    return _submodule(__name__, name)
