format: 1
name: busy-master-fails-local-client
summary: A master that stalls for a short time makes a program's publish fail
tags: [history, api]
upstream: {issue: 68597, affected: [3006.16, 3007.8], fixed: 3006.24, fails: stall-only-delays}

nodes:
  master: {config: {worker_threads: 1}}
  api: {}
  fleet: {virtual: 1}

steps:
  - name: before
    api: &ping {client: local_async, tgt: '*', fun: test.ping}
  # That outlasts three tries of 5 s.
  - name: stalled
    faults: {pause: [master]}
    faults-for: 18s
    api: *ping

checks:
  - name: publishes
    result: {step: before, has: jid}
  - name: stall-only-delays
    result: {step: stalled, has: jid}
