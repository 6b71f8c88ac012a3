format: 1
name: schedule-fires-once-per-master
summary: A minion with two masters runs each scheduled job twice
tags: [unproven, schedule]
upstream:
  issue: 67983
  related: [26311]
  fails: one-run-per-tick
  tried: On Linux, 3006.16 runs the job once and reports it to both masters under two job ids; the report is from Windows.

nodes:
  master: {config: &small {worker_threads: 1}}
  second: {role: master, config: *small}
  minion:
    masters: [master, second]
    config:
      schedule:
        # An hourly job that starts at once has exactly one tick in this run, however slow the machine is.
        hourly: {function: cmd.run, args: [saltsim-tally hourly], hours: 1, run_on_start: true}
        clock: {function: test.true, seconds: 2}

steps:
  - name: ticks
    wait: {event: salt/job/*/ret/minion, where: {schedule: clock}, count: 4}
  - name: second-serves
    node: second
    salt: {tgt: minion, fun: test.ping, timeout: 60s}
  - name: runs
    count-runs: hourly

checks:
  - name: one-run-per-tick
    result: {step: runs, equals: 1}
  - name: scheduler-runs
    progress: {step: ticks}
  - name: both-masters-are-connected
    all-return: {step: second-serves, value: true}
