format: 1
name: reactor-runner-memory-growth
summary: The reactor gains memory with each runner that it starts
tags: [unproven, leak]
upstream:
  issue: 66405
  affected: [3006.2]
  fails: reactions-cost-no-memory
  tried: >-
    On 3006.2, 160 reactions that each ran test.sleep added 10 KB apiece to the whole master, a fifth of the limit and
    too little to tell from a heap that is still warming up. The cause is not known upstream.

params: {rounds: 8}
patience: 60s

nodes:
  master:
    config:
      worker_threads: 3
      reactor_worker_threads: 20
      reactor: [{salt/netapi/hook/work: [salt://work.sls]}]
  api: {}

files:
  salt/work.sls:
    yaml:
      work: {runner.test.sleep: [{args: [{s_time: 1}]}]}

steps:
  # A round fills the pool of threads and waits until it is empty again.
  - name: warm-up
    repeat: 2
    steps: &round
      - parallel:
          - {http: {path: /hook/work, body: {}}, repeat: 20}
          - wait: {event: salt/run/*/ret, count: 20}
  - name: rounds
    repeat: $rounds
    steps: *round

checks:
  - name: reactions-cost-no-memory
    no-growth: {node: master, of: memory, per: rounds, limit: 1MB}
