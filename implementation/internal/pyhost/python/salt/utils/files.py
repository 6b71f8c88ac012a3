"""Files."""

import contextlib
import fcntl
import os
import tempfile
from typing import IO, Any, Iterator


def fopen(path: Any, mode: str = "r", *args: Any, **kwargs: Any) -> IO[Any]:
    """Like open, with UTF-8 for text whatever the locale."""
    if "b" not in mode and len(args) < 2:
        kwargs.setdefault("encoding", "utf-8")
    return open(path, mode, *args, **kwargs)


@contextlib.contextmanager
def flopen(path: Any, mode: str = "r", **kwargs: Any) -> Iterator[IO[Any]]:
    """Open a file and hold a lock on it: shared for reading, exclusive otherwise."""
    with fopen(path, mode, **kwargs) as file:
        fcntl.flock(file, fcntl.LOCK_EX if file.writable() else fcntl.LOCK_SH)
        yield file


def mkstemp(*args: Any, **kwargs: Any) -> Any:
    """Create a temporary file and return its path."""
    descriptor, path = tempfile.mkstemp(*args, **kwargs)
    os.close(descriptor)
    return path


def remove(path: Any) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.remove(path)


safe_rm = remove
