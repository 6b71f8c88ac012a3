format: 1
name: event-bus-socket-pileup
summary: The master keeps a socket for each event bus handle that an engine has dropped
tags: [history, leak]
# The commit that closed the issue, b4987fd013, warns of a dropped handle and leaves it open.
upstream: {issue: 69857, affected: [3008.2], fails: dropped-handles-cost-nothing}

params: {watch: 10s}

nodes:
  master:
    config:
      worker_threads: 3
      engines_dirs: ['@ROOT@/engines']
      engines: [{careless: {pause: 0.2}}]
    files:
      engines/careless.py: {fixture: python/engines/careless.py}
  fleet: {virtual: 2}

steps:
  - name: warm-up
    wait: {event: careless/tick, count: 10}
  - name: churn
    idle: $watch
  - name: ping
    salt: {tgt: '*', fun: test.ping, timeout: 60s}

checks:
  - name: engine-kept-firing
    events: {tag: careless/tick, during: churn, at-least: 10}
  - name: dropped-handles-cost-nothing
    no-growth: {node: master, of: sockets, per: churn, limit: 1}
  - name: all-answer
    all-return: {step: ping, value: true}
