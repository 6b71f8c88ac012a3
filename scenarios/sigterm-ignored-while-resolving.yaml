format: 1
name: sigterm-ignored-while-resolving
summary: A minion that cannot resolve the name of its master does not end on SIGTERM
tags: [history, shutdown]
upstream: {issue: 69466, affected: [3006.25], fixed: 3006.26, fails: clean-shutdown}

nodes:
  master: {config: {worker_threads: 1}}
  minion: {by-name: true}

steps:
  - stop: minion
  - faults: {resolver: {node: minion, how: denies}}
    steps:
      - {start: minion, no-wait: true}
      - name: complaint
        node: minion
        wait: {log: 'master-1\.saltsim\.test'}
      - stop: minion

checks:
  - name: minion-complains
    progress: {step: complaint}
