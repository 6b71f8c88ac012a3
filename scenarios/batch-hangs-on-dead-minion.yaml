format: 1
name: batch-hangs-on-dead-minion
summary: A batch run never ends when one of its targets does not answer
tags: [history, batch]
upstream: {issue: 66249, affected: [3006.9, 3007.1], fixed: '3006.10', fails: batch-ends}

params: {minions: 2}

nodes:
  master: {config: {worker_threads: 1, gather_job_timeout: 2}}
  minion: {}
  fleet: {virtual: $minions}

steps:
  - stop: minion
  - name: batch
    salt: {tgt: 'sim-00001,minion,sim-00002', tgt_type: list, fun: test.echo, arg: [done], batch: 1, timeout: 5s}
    deadline: 90s

checks:
  - name: batch-ends
    finishes: {step: batch}
  - name: living-targets-run-once
    events: {tag: salt/job/*/ret/*, where: {fun: test.echo}, exactly: 2}
