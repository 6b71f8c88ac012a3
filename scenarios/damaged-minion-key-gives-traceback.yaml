format: 1
name: damaged-minion-key-gives-traceback
summary: A minion whose private key is damaged logs tracebacks that do not say so
tags: [history, host]
upstream: {issue: 68190, affected: [3006.14, 3007.6], fixed: 3006.15, also-fixed: [3007.7], fails: no-traceback}

nodes:
  master: {config: {worker_threads: 1}}
  minion: {}

steps:
  - stop: minion
  - faults: {damage: {node: minion, path: minion/pki/minion.pem, how: garble}}
    start: minion
    no-wait: true
    may-fail: true
  - name: complaint
    node: minion
    wait: {log: '(?i)key'}
  - idle: 2s

checks:
  - name: minion-complains
    progress: {step: complaint}
  - name: no-traceback
    log-lacks: {node: minion, text: 'Traceback|^panic'}
