"""The helpers of salt.utils that extensions use most."""

from types import ModuleType

import salt


def __getattr__(name: str) -> ModuleType:
    return salt._submodule(__name__, name)
