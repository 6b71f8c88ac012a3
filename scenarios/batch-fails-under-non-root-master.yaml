format: 1
name: batch-fails-under-non-root-master
summary: Root's batch run fails when the master runs as another user
tags: [history, cli]
upstream: {issue: 69418, affected: [3008.1], fixed: 3008.2, fails: batch-works}

nodes:
  master: {user: salt, config: {worker_threads: 3}}
  fleet: {virtual: 2}

steps:
  - name: plain
    salt: {tgt: '*', fun: test.ping, timeout: 30s}
  - name: batch
    salt: {tgt: '*', fun: test.ping, batch: 1, timeout: 30s}

checks:
  - all-return: {step: plain, value: true}
  - name: batch-works
    all-return: {step: batch, value: true}
