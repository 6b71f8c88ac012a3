"""Paths and executables."""

import os
import shutil
from typing import Iterable, Optional

SYSTEM_PATH = "/sbin:/bin:/usr/sbin:/usr/bin:/usr/local/sbin:/usr/local/bin"


def which(exe: Optional[str] = None) -> Optional[str]:
    return (shutil.which(exe) or shutil.which(exe, path=SYSTEM_PATH)) if exe else None


def which_bin(exes: Iterable[str]) -> Optional[str]:
    return next(filter(None, map(which, exes)), None)


def join(first: str, *rest: str) -> str:
    """Join paths, treating all but the first as relative."""
    return os.path.normpath(os.path.join(first, *(part.lstrip("/") for part in rest)))


os_walk = os.walk
