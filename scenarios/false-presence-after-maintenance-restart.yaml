format: 1
name: false-presence-after-maintenance-restart
summary: Each time the maintenance process is recycled, every connected minion is announced as new
tags: [history, returns]
upstream: {issue: 64505, affected: [3006.25], fixed: 3006.26, fails: no-change-no-event}

patience: 60s

nodes:
  master: {config: {worker_threads: 3, presence_events: true, loop_interval: 1, maintenance_interval: 3}}
  # Salt tells who is present by the addresses in their grains, so this takes a real minion.
  minion: {}

steps:
  - name: present
    wait: {event: &round salt/presence/present, where: {present: [minion]}}
  - name: steady
    wait: {event: *round, count: 10}
  - name: stop
    stop: minion
  - name: lost
    wait: {event: salt/presence/change, where: {lost: [minion]}, since: stop, clock: *round}

checks:
  - name: minion-is-present
    progress: {step: present}
  - name: maintenance-ran
    progress: {step: steady}
  - name: no-change-no-event
    events: {tag: salt/presence/change, during: steady, exactly: 0}
  - name: real-change-is-announced
    progress: {step: lost}
