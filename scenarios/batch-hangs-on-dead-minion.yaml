format: 1
name: batch-hangs-on-dead-minion
summary: A batch run never ends when one of its targets is gone
tags: [history, batch]
upstream: {issue: 66249, affected: [3006.9, 3007.1], fixed: '3006.10', fails: batch-ends}

nodes:
  master: {config: {worker_threads: 1, gather_job_timeout: 2}}
  fleet: {virtual: 2}
  down: {virtual: 1, prefix: down-}

steps:
  # The opening ping weeds out a minion that is only down. It takes one whose key is gone for alive,
  # and the run hangs when that one shares a batch with a minion that exists.
  - name: batch
    faults: {offline: {nodes: [down], share: 1}}
    salt: {tgt: 'sim-00001,down-00001,retired,sim-00002', tgt_type: list, fun: test.echo, arg: [done], batch: 3, timeout: 5s}
    deadline: 90s

checks:
  - name: batch-ends
    finishes: {step: batch}
  - name: living-targets-run-once
    events: {tag: salt/job/*/ret/*, where: {fun: test.echo}, exactly: 2}
