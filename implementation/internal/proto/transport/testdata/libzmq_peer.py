"""Plays one side of Salt's two channels with libzmq, heartbeating fast. Prints each thing that it sees."""

import sys

import zmq
from zmq.utils.monitor import recv_monitor_message


def main(side: str, *addresses: str) -> None:
    context = zmq.Context()
    kinds = (zmq.ROUTER, zmq.XPUB) if side == "master" else (zmq.REQ, zmq.SUB)
    requests, jobs = sockets = [context.socket(kind) for kind in kinds]
    poller = zmq.Poller()
    poller.register(sys.stdin, zmq.POLLIN)
    for socket in sockets:
        socket.setsockopt(zmq.HEARTBEAT_IVL, 50)
        socket.setsockopt(zmq.HEARTBEAT_TIMEOUT, 1500)
        poller.register(socket, zmq.POLLIN)
        poller.register(socket.get_monitor_socket(zmq.EVENT_DISCONNECTED), zmq.POLLIN)
    if side == "master":
        print(*(socket.bind_to_random_port("tcp://127.0.0.1") for socket in sockets))
    else:
        jobs.setsockopt(zmq.SUBSCRIBE, b"broadcast")
        for socket, address in zip(sockets, addresses):
            socket.connect("tcp://" + address)
    while True:
        for ready, _ in poller.poll():
            if ready is requests and side == "master":
                frames = requests.recv_multipart()
                requests.send_multipart(frames)
                jobs.send_multipart([b"broadcast", frames[-1]])
            elif ready is requests:
                print("reply", len(requests.recv()))
            elif ready is jobs and side == "master":
                print("subscription", jobs.recv()[1:].decode())
            elif ready is jobs:
                requests.send(jobs.recv_multipart()[-1])
            elif isinstance(ready, zmq.Socket):
                recv_monitor_message(ready)
                print("disconnected")
            else:
                return


main(*sys.argv[1:])
