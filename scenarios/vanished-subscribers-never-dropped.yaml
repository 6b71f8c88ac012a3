format: 1
name: vanished-subscribers-never-dropped
summary: The publish port keeps the connections of minions that went silent without closing them
tags: [history, reconnect]
upstream: {issue: 66282, related: [63040], affected: [3006.26, 3007.14, 3008.1], fixed: 3006.27, fails: silent-peers-are-dropped}

params: {minions: 20, outages: 2, heartbeat_ms: 1000}
waive:
  descriptors-stable: the request port has no heartbeats, and the proxy answers TCP keepalive for the vanished connections

nodes:
  master:
    config: {worker_threads: 1, zmq_heartbeat_ivl: $heartbeat_ms, zmq_heartbeat_timeout: 8000}
  fleet: {virtual: $minions}

steps:
  - name: outages
    repeat: $outages
    steps:
      - faults: {vanish: {}}
        idle: 1s
      - name: back
        salt: {tgt: '*', fun: test.ping, timeout: 2s}
        until: {'*': true}
  - name: subscribers
    measure: {of: connections, port: publish}
    until: $minions

checks:
  - name: silent-peers-are-dropped
    progress: {step: subscribers}
  - name: fleet-comes-back
    all-return: {step: back, value: true}
