format: 1
name: stalled-event-listener-grows-master
summary: The master keeps every event for a listener that never reads
tags: [history, back-pressure]
upstream: {issue: 68114, related: [68151], affected: [3006.12, 3006.16, 3007.8, 3008.2], fixed: 3006.13, fails: unread-events-cost-bounded-memory}

params: {minions: 20, stalled: 1, returns: 1500}

nodes:
  master: {config: {worker_threads: 1}}
  fleet: {virtual: $minions}

steps:
  - faults: {stalled-listeners: $stalled}
    steps:
      - name: backlog
        flood: {returns: 400, size: 32768}
      # A master may bear with a listener for a while. Salt 3006.13 and saltgo give it 15 s.
      - idle: 17s
      - name: more
        flood: {returns: $returns, size: 32768}

# The standard check returns-complete shows that the listener that does read missed nothing.
checks:
  - name: unread-events-cost-bounded-memory
    no-growth: {node: master, of: memory, per: more, limit: 16KB}
  - name: returns-keep-flowing
    progress: {step: more}

defects:
  - name: stalled-event-listener-grows-master
    fails: unread-events-cost-bounded-memory
    controls:
      - {name: every listener reads, set: {stalled: 0}}
