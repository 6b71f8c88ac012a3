format: 1
name: batch-takes-error-for-minion
summary: A batch run takes an error of the master for a minion
tags: [unproven, cli]
upstream:
  issue: 68672
  affected: [3008.2]
  fixed: c485a658e5
  fails: only-targets-appear
  tried: 3008.2 passed.

nodes:
  master: {config: {worker_threads: 3}}
  fleet: {virtual: 3}

steps:
  # The master cannot store a job, so it refuses to publish the batch's next one.
  - parallel:
      - name: batch
        may-fail: true
        salt: {tgt: '*', fun: test.sleep, arg: [3], batch: 1, timeout: 10s}
      - steps:
          - wait: {event: salt/job/*/new, where: {fun: test.sleep}}
          - {faults: {disk: {node: master, is: read-only}}, idle: 6s}

checks:
  - name: only-targets-appear
    log-lacks: {step: batch, text: "Minion 'error'|\"error\":|KeyError"}
