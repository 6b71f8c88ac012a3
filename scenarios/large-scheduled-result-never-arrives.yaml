format: 1
name: large-scheduled-result-never-arrives
summary: The large result of a scheduled job does not reach the master
tags: [unproven, schedule]
upstream:
  issue: 66562
  related: [67096]
  affected: [3006.8]
  fails: each-result-arrives
  tried: Every result arrived on 3006.7 and 3006.8.

nodes:
  master: {config: {worker_threads: 2, max_event_size: 20000000}}
  minion:
    config:
      schedule:
        large: {function: cmd.run, args: [seq 400000], seconds: 2, run_on_start: false}
        clock: {function: test.true, seconds: 1}

steps:
  - name: results
    wait: {event: salt/job/*/ret/minion, where: {schedule: large}, count: 4}
  - name: ping
    salt: {tgt: minion, fun: test.ping, timeout: 30s}

checks:
  - name: each-result-arrives
    progress: {step: results}
  - name: answers-afterwards
    all-return: {step: ping, value: true}
