"""The event bus of a master or minion."""

import fnmatch
import re
import time
from typing import Any, Callable, Dict, Iterator, Mapping, Optional

from saltgo_host import channel

MATCHERS: Dict[str, Callable[[str, str], object]] = {
    "startswith": str.startswith,
    "endswith": str.endswith,
    "find": str.__contains__,
    "fnmatch": fnmatch.fnmatch,
    "regex": lambda tag, pattern: re.match(pattern, tag),
}


class SaltEvent:
    def __init__(
        self, node: str, sock_dir: Optional[str] = None, opts: Any = None, listen: bool = True, **_: object
    ) -> None:
        opts = opts or channel.request("scope.data", name="opts")
        self._bus = {"node": node, "sock_dir": sock_dir or opts["sock_dir"], "id": opts.get("id"),
                     "hash_type": opts.get("hash_type")}  # fmt: skip
        if opts.get("ipc_mode") == "tcp":
            prefix = "tcp_master_" if node == "master" else "tcp_"
            self._bus.update(pub_port=opts[prefix + "pub_port"], pull_port=opts[prefix + "pull_port"])
        self._listener: Optional[channel.Handle] = None
        if listen:
            self._listen()

    def _listen(self) -> int:
        if self._listener is None:
            self._listener = channel.Handle(channel.request("event.listen", **self._bus))
        return self._listener.number

    def get_event(
        self, wait: float = 5, tag: str = "", full: bool = False, match_type: Optional[str] = None,
        no_block: bool = False, auto_reconnect: bool = False,
    ) -> Any:  # fmt: skip
        """Return the next event with a matching tag, or None after wait seconds. 0 waits for ever."""
        matches, deadline = MATCHERS[match_type or "startswith"], time.monotonic() + wait
        while True:
            remaining = 0.001 if no_block else max(deadline - time.monotonic(), 0.001) if wait else 0
            event = channel.request("event.next", handle=self._listen(), wait=remaining)
            if event is not None and matches(event["tag"], tag):
                return event if full else event["data"]
            if event is None or wait and time.monotonic() > deadline:
                return None

    def iter_events(self, tag: str = "", full: bool = False, **options: Any) -> Iterator[Any]:
        while True:
            yield self.get_event(0, tag, full, **options)

    def fire_event(self, data: Mapping[str, Any], tag: str, timeout: object = None) -> bool:
        return bool(channel.request("event.fire", tag=tag, data=data, **self._bus))

    def destroy(self) -> None:
        if self._listener is not None:
            self._listener.close()
            self._listener = None

    def __enter__(self) -> "SaltEvent":
        return self

    def __exit__(self, *exception: object) -> None:
        self.destroy()


def get_event(node: str, sock_dir: Optional[str] = None, opts: Any = None, **options: Any) -> SaltEvent:
    return SaltEvent(node, sock_dir, opts, **options)


def get_master_event(opts: Any, sock_dir: Optional[str] = None, **options: Any) -> SaltEvent:
    return SaltEvent("master", sock_dir, opts, **options)


def tagify(suffix: Any = "", prefix: str = "", base: str = "salt") -> str:
    parts = [base, prefix, *(suffix if isinstance(suffix, (list, tuple)) else [suffix])]
    return "/".join(str(part) for part in parts if part)
