format: 1
name: tcp-presence-never-drops
summary: Over TCP a minion that has stopped stays present
tags: [history, presence]
upstream: {issue: 62826, affected: [3005.1], fixed: '3006.0', fails: loss-is-announced}
transports: [tcp]

nodes:
  master: {config: {worker_threads: 1, presence_events: true, loop_interval: 2}}
  minion: {}
  clock: {role: minion, config: {schedule: {tick: {function: test.true, seconds: 1}}}}

steps:
  - name: ping
    salt: {tgt: minion, fun: test.ping, timeout: 30s}
  # A master that looks every loop_interval must have seen it once.
  - wait: {event: salt/job/*/ret/clock, count: 6}
  - name: stop
    stop: minion
  - name: lost
    wait: {event: salt/presence/change, where: {lost: minion}, since: stop, clock: salt/job/*/ret/clock, ticks: 15}

checks:
  - name: was-present
    events: {tag: salt/presence/present, where: {present: minion}, at-least: 1}
  - name: loss-is-announced
    progress: {step: lost}
