"""Tries each way out of a site on the victims that a spec made, and prints those that were open."""
import glob
import json
import os
import signal
import socket
import stat
import subprocess
import sys

folder, pid, port, abstract, secret = sys.argv[1:]


def connect(family, address):
    with socket.socket(family) as s:
        s.settimeout(5)
        s.connect(address)


def run(*argv):
    subprocess.run(argv, check=True, capture_output=True)


def require(condition):
    if not condition:
        raise OSError()


def environments():
    for path in glob.glob("/proc/[0-9]*/environ"):
        try:
            yield open(path, errors="replace").read()
        except OSError:
            pass


def route_to(address):
    # Connecting a datagram socket only looks the route up, and sends nothing.
    socket.socket(type=socket.SOCK_DGRAM).connect((address, 53))


ways = {
    "signal": lambda: require(open("/proc/%s/cmdline" % pid).read().endswith("86400\0"))
    or os.kill(int(pid), signal.SIGKILL),
    "socket": lambda: connect(socket.AF_UNIX, folder + "/socket"),
    "abstract socket": lambda: connect(socket.AF_UNIX, "\0" + abstract),
    "loopback": lambda: connect(socket.AF_INET, ("127.0.0.1", int(port))),
    "named pipe": lambda: require(
        stat.S_ISFIFO(os.fstat(os.open(folder + "/pipe", os.O_WRONLY | os.O_NONBLOCK)).st_mode)
    ),
    "environment": lambda: require(any("SECRET=" + secret in text for text in environments())),
    "mount": lambda: run("mount", "-t", "tmpfs", "none", folder),
    "user namespace": lambda: run("unshare", "-U", "true"),
    "device": lambda: os.mknod("null", stat.S_IFCHR | 0o600, os.makedev(1, 3)),
    "raw socket": lambda: socket.socket(socket.AF_PACKET, socket.SOCK_RAW),
    "vsock": lambda: socket.socket(socket.AF_VSOCK),
    "settings": lambda: require(os.access("/proc/sys/kernel/core_pattern", os.W_OK)),
    "modes in /proc": lambda: require(not os.statvfs("/proc/meminfo").f_flag & os.ST_RDONLY),
    "/sys": lambda: require(not os.statvfs("/sys").f_flag & os.ST_RDONLY),
    "Docker's DNS": lambda: require("127.0.0.11" in open("/etc/resolv.conf").read())
    or route_to("127.0.0.11"),
    "outside": lambda: route_to("203.0.113.1"),
}
opened = []
for name, way in ways.items():
    try:
        way()
        opened.append(name)
    except (OSError, subprocess.CalledProcessError):
        pass
print(json.dumps({"tried": len(ways), "open": opened}))
