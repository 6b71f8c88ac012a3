"""The multiplexed link to Go, and the call on whose behalf each thread works."""

import itertools
import os
import queue
import threading
import weakref
from typing import Any, BinaryIO, Dict, Optional

import salt.exceptions
from saltgo_host import codec

Message = Dict[str, Any]

MAX_MESSAGE_BYTES = 256 << 20

_pid = os.getpid()
_ids = itertools.count(1)
# A SimpleQueue may be used from a finalizer, which can run in the middle of another send.
_outgoing: "queue.SimpleQueue[bytes]" = queue.SimpleQueue()
_waiting: "Dict[int, queue.SimpleQueue[Message]]" = {}


class Call:
    """One call from Go, and the data fetched for it so far."""

    def __init__(self, number: int, kind: str, context: Dict[Any, Any]) -> None:
        self.number = number
        self.kind = kind
        self.data: Dict[str, Dict[Any, Any]] = {"context": context}
        self.globals: Dict[str, Any] = {}


_no_call = Call(0, "", {})


def current_call() -> Call:
    call: Call = getattr(threading.current_thread(), "saltgo_call", _no_call)
    return call


def work_for(thread: threading.Thread, call: Call) -> None:
    setattr(thread, "saltgo_call", call)


def send(message: Message) -> None:
    packed = codec.pack(message)
    if len(packed) > MAX_MESSAGE_BYTES:
        raise ValueError(f"{len(packed)} bytes cannot be passed to Salt, limit {MAX_MESSAGE_BYTES}")
    _outgoing.put(len(packed).to_bytes(4, "big") + packed)


def write_forever(outbox: BinaryIO) -> None:
    while True:
        outbox.write(_outgoing.get())
        outbox.flush()


def receive(inbox: BinaryIO) -> Optional[Message]:
    """Return the next message that is not an answer to a request, or None once Go has gone."""
    while True:
        length = int.from_bytes(inbox.read(4), "big")
        packed = inbox.read(length)
        if not packed or len(packed) < length:
            return None
        message: Message = codec.unpack(packed)
        if message["type"] != "answer":
            return message
        waiter = _waiting.pop(message["id"], None)
        if waiter is not None:
            waiter.put(message)


def request(service: str, /, **arguments: object) -> Any:
    """Ask Go for something and wait. Other threads and nested calls carry on meanwhile."""
    if os.getpid() != _pid:
        raise RuntimeError("Salt's functions and data are not available in a forked process; use a thread")
    number, call = next(_ids), current_call()
    waiter = _waiting[number] = queue.SimpleQueue()
    given = {name: value for name, value in arguments.items() if value is not None}
    try:
        send({"type": "request", "id": number, "name": service, "kwargs": given,
              "during": call.number, "kind": call.kind})  # fmt: skip
        answer = waiter.get()
    finally:
        _waiting.pop(number, None)
    error = answer.get("error")
    if error:
        builtin = {"KeyError": KeyError, "TypeError": TypeError}.get(error["class"])
        raise (builtin or getattr(salt.exceptions, error["class"]))(error["message"])
    return answer["value"]


class Handle:
    """Something open in Go, which is closed with this object at the latest."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.close = weakref.finalize(
            self, send, {"type": "request", "id": 0, "name": "handle.release", "args": [number]}
        )
