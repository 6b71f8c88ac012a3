"""The part of msgpack that Salt's values need."""

import datetime
import struct
from collections.abc import Iterable, Mapping
from typing import Any, List, Tuple

MAX_DEPTH = 200
DATETIME_EXTENSION = 78
DATETIME_FORMAT = "%Y%m%dT%H:%M:%S.%f"

CONSTANTS = {0xC0: None, 0xC2: False, 0xC3: True}
NUMBERS = dict(zip(range(0xCA, 0xD4), (struct.Struct(">" + code) for code in "fdBHIQbhiq")))
# The kind of each sized token, and how many bytes its size takes.
SIZED = {
    0xC4: ("bin", 1), 0xC5: ("bin", 2), 0xC6: ("bin", 4),
    0xC7: ("ext", 1), 0xC8: ("ext", 2), 0xC9: ("ext", 4),
    0xD9: ("str", 1), 0xDA: ("str", 2), 0xDB: ("str", 4),
    0xDC: ("array", 2), 0xDD: ("array", 4), 0xDE: ("map", 2), 0xDF: ("map", 4),
}  # fmt: skip


def pack(value: object) -> bytes:
    out: List[bytes] = []
    _pack(value, out, 0)
    return b"".join(out)


def _pack(value: object, out: List[bytes], depth: int) -> None:
    if depth > MAX_DEPTH:
        raise ValueError(f"a value is nested more than {MAX_DEPTH} deep, or contains itself")
    if isinstance(value, str):
        encoded = value.encode("utf-8", "surrogateescape")
        out += (struct.pack(">BI", 0xDB, len(encoded)), encoded)
    elif value is None:
        out.append(b"\xc0")
    elif isinstance(value, bool):
        out.append(b"\xc3" if value else b"\xc2")
    elif isinstance(value, int):
        if -(2**63) <= value < 2**64:
            out.append(struct.pack(">Bq", 0xD3, value) if value < 2**63 else struct.pack(">BQ", 0xCF, value))
        else:
            _pack(str(value), out, depth)
    elif isinstance(value, float):
        out.append(struct.pack(">Bd", 0xCB, value))
    elif isinstance(value, (bytes, bytearray)):
        out += (struct.pack(">BI", 0xC6, len(value)), bytes(value))
    elif isinstance(value, datetime.date):
        stamp = f"{value.year:04}{value.strftime(DATETIME_FORMAT[2:])}".encode()
        out += (bytes((0xC7, len(stamp), DATETIME_EXTENSION)), stamp)
    elif isinstance(value, Mapping):
        entries = list(value.items())
        out.append(struct.pack(">BI", 0xDF, len(entries)))
        for key, item in entries:
            if isinstance(key, (tuple, frozenset)):
                raise TypeError(f"a dictionary key passed to Salt must be a scalar, not {key!r}")
            _pack(key, out, depth + 1)
            _pack(item, out, depth + 1)
    elif isinstance(value, Iterable):
        items = list(value)
        out.append(struct.pack(">BI", 0xDD, len(items)))
        for item in items:
            _pack(item, out, depth + 1)
    else:
        raise TypeError(f"an object of type {type(value).__name__} cannot be passed to Salt")


def unpack(data: bytes) -> Any:
    return _unpack(data, 0)[0]


def _unpack(data: bytes, at: int) -> Tuple[Any, int]:
    code = data[at]
    at += 1
    if code < 0x80 or code >= 0xE0:
        return code if code < 0x80 else code - 0x100, at
    if code in CONSTANTS:
        return CONSTANTS[code], at
    if code in NUMBERS:
        return NUMBERS[code].unpack_from(data, at)[0], at + NUMBERS[code].size
    if code < 0xA0:
        kind, size = "map" if code < 0x90 else "array", code & 0x0F
    elif code < 0xC0:
        kind, size = "str", code & 0x1F
    elif code in SIZED:
        kind, width = SIZED[code]
        size, at = int.from_bytes(data[at:at + width], "big"), at + width
    else:
        kind, size = "ext", 1 << (code - 0xD4)
    if kind in ("array", "map"):
        items = []
        for _ in range(size if kind == "array" else 2 * size):
            item, at = _unpack(data, at)
            items.append(item)
        return items if kind == "array" else dict(zip(items[::2], items[1::2])), at
    if kind == "ext":
        return _extension(data[at], data[at + 1:at + 1 + size]), at + 1 + size
    payload = data[at:at + size]
    return payload if kind == "bin" else payload.decode("utf-8", "surrogateescape"), at + size


def _extension(code: int, payload: bytes) -> object:
    if code == DATETIME_EXTENSION:
        return datetime.datetime.strptime(payload.decode(), DATETIME_FORMAT)
    return unpack(payload)[1]  # a named constant stands for its value
