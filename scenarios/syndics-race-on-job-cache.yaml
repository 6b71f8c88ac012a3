format: 1
name: syndics-race-on-job-cache
summary: Syndics that answer at the same moment collide on one file of the job cache
tags: [unproven, syndic]
upstream:
  issue: 68508
  affected: [3006.17, 3007.9]
  fixed: 3006.18
  also-fixed: ['3007.10']
  fails: no-worker-fails
  tried: 3006.17 logged no error.

params: {jobs: 150}

nodes:
  master: {config: {worker_threads: 6}}
  api: {}
  east: {role: master, config: &lower {worker_threads: 1, syndic_event_forward_timeout: 0.05}}
  west: {role: master, config: *lower}
  east-syndic: {role: syndic, host: east, masters: [master]}
  west-syndic: {role: syndic, host: west, masters: [master]}
  fleet: {virtual: 2, masters: [east, west]}

steps:
  - name: jobs
    api: {client: local_async, tgt: 'sim-*', fun: test.ping}
    repeat: $jobs
    concurrency: 4
  - name: returns
    wait: {event: salt/job/*/ret/sim-00002, count: $jobs, since: jobs}

checks:
  - name: no-worker-fails
    log-lacks: {node: master, text: 'Traceback|Failed to (unpack|read)|Error in function _syndic_return'}
  - name: all-come-back
    progress: {step: returns}
