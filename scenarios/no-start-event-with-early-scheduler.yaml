format: 1
name: no-start-event-with-early-scheduler
summary: With scheduler_before_connect a minion fires no start event
tags: [unproven, events]
upstream:
  issue: 66932
  affected: [3006.9, 3007.1]
  fixed: '3006.10'
  also-fixed: [3007.2]
  fails: one-start-event
  tried: 3006.9 and 3007.1 both sent the event.

nodes:
  master: {config: {worker_threads: 1}}
  minion: {start: false, config: {scheduler_before_connect: true}}

steps:
  - {start: minion, no-wait: true}
  - wait: {event: salt/auth, where: {act: accept}}
  - name: ping
    salt: {tgt: minion, fun: test.ping, timeout: 5s}
    until: {minion: true}
  - idle: 2s

checks:
  - name: minion-answers
    progress: {step: ping}
  - name: one-start-event
    events: {tag: salt/minion/*/start, each: '*', exactly: 1}
