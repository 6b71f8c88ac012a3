"""Sends what extensions log to the daemon's log."""

import functools
import logging
import sys
from typing import Any

from saltgo_host import channel

SALT_LEVELS = {"garbage": 1, "trace": 5, "profile": 15}


class Forwarder(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        try:
            text = self.format(record)
            channel.send({"type": "log", "level": record.levelno, "name": record.name, "value": text})
        except Exception:
            self.handleError(record)


def _log_at(logger: logging.Logger, level: int, /, *args: Any, **kwargs: Any) -> None:
    logger.log(level, *args, **kwargs)


def forward() -> None:
    for name, level in SALT_LEVELS.items():
        setattr(logging, name.upper(), level)
        setattr(logging.Logger, name, functools.partialmethod(_log_at, level))
    logging.getLogger().addHandler(Forwarder())
    logging.getLogger().setLevel(int(sys.argv.pop()))
