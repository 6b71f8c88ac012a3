"""bus.py SOCK_DIR: an event bus as Salt had it until 2015.8, on libzmq. It ends with its input."""

import sys

import zmq

context = zmq.Context()
pub, pull = context.socket(zmq.XPUB), context.socket(zmq.PULL)
pub.bind(f"ipc://{sys.argv[1]}/master_event_pub.ipc")
pull.bind(f"ipc://{sys.argv[1]}/master_event_pull.ipc")
print("bound", flush=True)
pub.recv()
print("subscribed", flush=True)
while pull in zmq.select([pull, sys.stdin.fileno()], [], [])[0]:
    message = pull.recv()
    print(message[:24], flush=True)
    pub.send(message)
