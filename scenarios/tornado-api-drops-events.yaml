format: 1
name: tornado-api-drops-events
summary: rest_tornado raises a TypeError for each event
tags: [history, api]
upstream: {issue: 66177, affected: [3007.8, 3008.1], fixed: 3008.2, fails: events-are-handled}

nodes:
  master: {config: {worker_threads: 3}}
  api: {server: tornado}
  fleet: {virtual: 2}

steps:
  - name: stream
    listen: {to: events, tag: salt/job/*}
  - name: ping
    api: {client: local, tgt: '*', fun: test.ping}
  - name: heard
    hang-up: stream

checks:
  - name: events-are-handled
    log-lacks: {node: api, text: "can't be used in 'await' expression|a coroutine was expected"}
  - name: answers-are-whole
    all-return: {step: ping, value: true}
  # Even with the fix, this stream can lose an event that follows another closely.
  - name: stream-works
    result: {step: heard, matches: {events: '> 0'}}
