format: 1
name: minion-dies-without-its-cache
summary: A minion stops answering when its cache is removed
tags: [history, host]
upstream: {issue: 7463, affected: [3006.16], fails: answers-without-cache}

nodes:
  master: {config: {worker_threads: 1, gather_job_timeout: 3}}
  minion: {}

files:
  salt/nothing.sls: {yaml: {nothing: test.nop}}

steps:
  - name: first
    salt: &apply {tgt: minion, fun: state.apply, arg: [nothing], timeout: 15s}
  - name: removed
    faults: {damage: {node: minion, path: minion/cache, how: remove}}
    salt: {tgt: minion, fun: test.ping, timeout: 10s}
  - name: again
    salt: *apply

checks:
  - name: answers-without-cache
    all-return: {step: removed, value: true}
  - name: states-run-without-cache
    all-return: {step: again}
