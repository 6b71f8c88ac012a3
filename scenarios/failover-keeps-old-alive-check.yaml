format: 1
name: failover-keeps-old-alive-check
summary: After a failover the check on the former master stays in the schedule
tags: [unproven, failover]
upstream:
  issue: 67967
  affected: [3006.27]
  fails: old-check-is-gone
  tried: 3006.27 passed.

nodes:
  master: {config: &small {worker_threads: 1, gather_job_timeout: 2}}
  second: {role: master, config: *small}
  minion:
    masters: [master, second]
    config: {master_type: failover, master_alive_interval: 5, auth_timeout: 10, auth_tries: 1, retry_dns: 0}

steps:
  - salt: {tgt: minion, fun: config.get, arg: [master], timeout: 5s}
    until: {minion: "[0-9]*"}
    or-stop: true
    keep: {FORMER: minion}
  - stop: master
  - name: schedule
    node: second
    salt: {tgt: minion, fun: schedule.list, kwarg: {show_all: true, return_yaml: false}, timeout: 5s}
    until: {minion: {}}

checks:
  - name: minion-fails-over
    progress: {step: schedule}
  - name: old-check-is-gone
    result: {step: schedule, avoids: {__master_alive_@FORMER@: {}}}
