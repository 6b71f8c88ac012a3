format: 1
name: job-worker-stuck-during-outage
summary: A job that ends while the master is out of reach waits for its send, then dies of an uncaught timeout
tags: [history, reconnect]
upstream: {issue: 69416, affected: [3006.25, 3007.14], fixed: 3006.26, fails: job-ends-cleanly}

nodes:
  master: {config: {worker_threads: 1}}
  minion:
    config: {return_retry_timer: 2, return_retry_timer_max: 2, return_retry_tries: 1}

steps:
  - name: publish
    salt: {tgt: minion, fun: cmd.run, arg: [saltsim-hold job], async: true}
  - wait: {gate: job}
  - name: outage
    faults: {partition: {}}
    steps:
      - release: job
      - idle: 10s
  - name: ping
    salt: {tgt: minion, fun: test.ping, timeout: 5s}
    until: {minion: true}

checks:
  - name: job-ends-cleanly
    log-lacks: {node: minion, text: '^(TimeoutError|panic):'}
  - name: job-leaves-no-process
    no-residue: {node: minion, of: processes, after: outage, since: publish}
  - name: answers-afterwards
    progress: {step: ping}
