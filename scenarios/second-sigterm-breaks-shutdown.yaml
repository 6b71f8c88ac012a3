format: 1
name: second-sigterm-breaks-shutdown
summary: A second SIGTERM during the shutdown raises an ImportError
tags: [unproven, shutdown]
upstream:
  issue: 68573
  affected: [3006.25, 3008.1]
  fixed: 3006.26
  also-fixed: [3008.2]
  fails: shutdown-imports-nothing
  tried: 3006.25 passed.

nodes:
  master: {config: {worker_threads: 3}}

steps:
  - name: stops
    repeat: 3
    steps:
      - exits: master
        parallel:
          - {signal: TERM, may-fail: true}
          - {signal: TERM, may-fail: true}
          - {signal: TERM, may-fail: true, after: 1ms}
      - start: master

checks:
  - name: shutdown-imports-nothing
    log-lacks: {node: master, text: ImportError}
