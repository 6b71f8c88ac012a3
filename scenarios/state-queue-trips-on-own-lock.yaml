format: 1
name: state-queue-trips-on-own-lock
summary: State runs that queue at the same moment fail, saying that the lock is not a file
tags: [unproven, states]
upstream:
  issue: 68931
  affected: [3006.25, 3008.1]
  fixed: 3006.26
  also-fixed: [3008.2]
  fails: lock-is-never-refused
  tried: 3006.25 lost queued returns, which is queued-state-returns-under-new-jid, but never refused the lock.

params: {runs: 16}
patience: 60s

nodes:
  master: {config: {worker_threads: 2}}
  api: {}
  minion: {}

files:
  salt/nothing.sls: {yaml: {nothing: test.nop}}

steps:
  - name: burst
    api: {client: local_async, tgt: minion, fun: state.apply, arg: [nothing], kwarg: {queue: true}}
    repeat: $runs
    concurrency: 8
  - name: drain
    wait: {event: salt/job/*/ret/minion, where: {return: {'*': {result: true}}}, count: $runs, since: burst}

checks:
  - name: lock-is-never-refused
    events: {tag: salt/job/*/ret/minion, where: {return: '*is not a file*'}, exactly: 0}
  - name: every-run-succeeds
    progress: {step: drain}
