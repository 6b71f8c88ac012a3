format: 1
name: interval-job-skips-start
summary: An hourly job first runs an hour after the minion starts, against the manual
tags: [history, schedule]
upstream: {issue: 61964, affected: [3006.16, 3007.14], fixed: '3008.0', fails: runs-at-the-start}

nodes:
  master: {config: {worker_threads: 1}}
  minion:
    config:
      schedule:
        hourly: {function: test.true, hours: 1}
        clock: {function: test.true, seconds: 1}

steps:
  - name: ticks
    wait: {event: salt/job/*/ret/minion, where: {schedule: clock}, count: 4}

checks:
  - name: scheduler-runs
    progress: {step: ticks}
  - name: runs-at-the-start
    events: {tag: salt/job/*/ret/minion, where: {schedule: hourly}, exactly: 1}
