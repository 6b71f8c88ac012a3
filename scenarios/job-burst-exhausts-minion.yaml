format: 1
name: job-burst-exhausts-minion
summary: A burst of slow jobs uses up a minion's descriptors, and jobs are lost
tags: [history, back-pressure]
upstream: {issue: 68703, affected: ['3006.20', 3007.12], fixed: 3006.21, fails: every-job-succeeds-once}

params: {jobs: 100}
patience: 30s

nodes:
  master: {config: {worker_threads: 1}}
  api: {}
  minion:
    limits: {open-files: 200}

steps:
  - name: burst
    api: {client: local_async, tgt: minion, fun: cmd.run, arg: [sleep 2]}
    repeat: $jobs
    concurrency: 8
  - name: drain
    wait: {event: salt/job/*/ret/minion, count: $jobs, since: burst}
  - name: ping
    salt: {tgt: minion, fun: test.ping, timeout: 30s}

checks:
  - name: every-job-succeeds-once
    events: {tag: salt/job/*/ret/minion, where: {fun: cmd.run, retcode: 0}, exactly: $jobs}
  - name: descriptors-never-run-out
    log-lacks: {node: minion, text: '(?i)too many open files'}
  - name: answers-afterwards
    all-return: {step: ping, value: true}
