format: 1
name: reconnect-leaves-request-channel-open
summary: Each reconnect to the publish port leaves a request channel open
tags: [unproven, leak]
upstream:
  issue: 65464
  affected: [3006.4]
  fixed: 3006.5
  fails: reconnects-leak-nothing
  tried: 3006.4 kept the same descriptors over every reconnection.
transports: [tcp]

params: {cuts: 6}

nodes:
  master: {config: {worker_threads: 1, gather_job_timeout: 1}}
  minion: {}

steps:
  - name: cuts
    repeat: $cuts
    steps:
      - {faults: {refuse: {}}, idle: 200ms}
      - name: back
        salt: {tgt: minion, fun: test.ping, timeout: 2s}
        until: {minion: true}

checks:
  - name: reconnects-leak-nothing
    no-fd-leak: {node: minion, per: cuts}
  - name: comes-back
    progress: {step: back}
