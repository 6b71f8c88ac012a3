#!/usr/bin/python3
"""Each of saltgo's tools with the outside of Salt 0.15: its version, options, output and event bus."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import msgpack
import zmq

# A site makes each host's folder the home of what runs there, and links saltgo's tools into it.
HOST = Path.home()
TOOL, ARGS = Path(sys.argv[0]).name, sys.argv[1:]
SALTGO = str(HOST / "bin" / TOOL)
HIDDEN_SOCK_DIR = HOST / "master" / "go"
PUBLISHED: set[bytes] = set()


def old_message(event: bytes) -> bytes:
    tag, _, data = event.partition(b"\n\n")
    parts = tag.split(b"/")
    if parts[-1] == b"new":
        PUBLISHED.add(parts[2])
    # An old salt-call keeps its own return to itself.
    elif parts[3:4] == [b"ret"] and parts[2] in PUBLISHED:
        return parts[2] + data
    return (b"minion_start" if parts[-1] == b"start" else b"").ljust(20, b"|") + data


def serve_old_bus() -> None:
    bus = socket.socket(socket.AF_UNIX)
    while bus.connect_ex(str(HIDDEN_SOCK_DIR / "master_event_pub.ipc")):
        time.sleep(0.05)
    context, frames = zmq.Context(), msgpack.Unpacker()
    pub, pull = context.socket(zmq.XPUB), context.socket(zmq.PULL)
    pull.bind(f"ipc://{HOST}/master/sock/master_event_pull.ipc")
    pub.bind(f"ipc://{HOST}/master/sock/master_event_pub.ipc")
    pub.recv()
    while True:
        if pull in zmq.select([pull, bus.fileno()], [], [])[0]:
            pub.send(pull.recv())
        elif data := bus.recv(1 << 16):
            frames.feed(data)
            for frame in frames:
                pub.send(old_message(frame["body"]))
        else:
            os._exit(0)


if ARGS == ["--version"]:
    print(TOOL, "0.15.0")
elif TOOL == "salt-run":
    if "--out=json" in ARGS:
        sys.exit("salt-run: error: no such option: --out")
    for minion, answer in json.loads(subprocess.check_output([SALTGO, *ARGS])).items():
        print(json.dumps({minion: answer}, indent=4))
elif TOOL == "salt-call":
    printed = json.loads(subprocess.check_output([SALTGO, *ARGS]))
    print(json.dumps(printed["local"] if isinstance(printed["local"], dict) else printed))
else:
    if TOOL == "salt-master":
        for folder in ("etc/master.d", "master/sock"):
            (HOST / folder).mkdir(parents=True, exist_ok=True)
        (HOST / "etc/master.d/hide.conf").write_text(f"sock_dir: {HIDDEN_SOCK_DIR}\n")
        if os.fork() == 0:
            serve_old_bus()
    os.execv(SALTGO, [SALTGO, *ARGS])
