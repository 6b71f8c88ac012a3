format: 1
name: minion-silent-on-full-disk
summary: A minion whose disk is full or read-only does not answer a ping
tags: [history, host]
upstream: {issue: 48894, related: [40641], affected: [3006.27], fails: answers-when-full}

nodes:
  master: {config: {worker_threads: 1, gather_job_timeout: 3}}
  minion: {}

steps:
  - name: before
    salt: &ping {tgt: minion, fun: test.ping, timeout: 10s}
  - name: full
    faults: {disk: {node: minion, is: full}}
    salt: *ping
  - name: read-only
    faults: {disk: {node: minion, is: read-only}}
    salt: *ping
  - name: after
    salt: *ping

checks:
  - all-return: {step: before, value: true}
  - name: answers-when-full
    all-return: {step: full, value: true}
  - name: answers-when-read-only
    all-return: {step: read-only, value: true}
  - all-return: {step: after, value: true}
