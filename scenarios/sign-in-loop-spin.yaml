format: 1
name: sign-in-loop-spin
summary: A minion that cannot reach its master signs in again and again without a pause
tags: [unproven, hang]
upstream:
  issue: 68520
  affected: [3007.14]
  fixed: 3008.0
  fails: waiting-is-idle
  tried: >-
    With these settings a 3007.14 minion took 38% of a core and a 3008.0 minion 6%, measured outside saltsim; with
    `auth_timeout: 1` 3007.14 was idle. The scenario ran on 3007.14 only on an overloaded machine, where the minion was once
    runnable in 7 of 8 samples, which passes, and once too starved to judge.

nodes:
  master: {config: {worker_threads: 3}}
  minion:
    start: false
    # These leave the loop nothing to wait for but a pause of its own.
    config: {auth_safemode: true, auth_timeout: 0, auth_tries: 1, acceptance_wait_time: 0, master_tries: -1}

steps:
  - name: outage
    faults: {refuse: {}}
    steps:
      - start: minion
      # A minion makes its key when it has loaded, just before it first signs in.
      - {name: loaded, node: minion, wait: {file: minion/pki/minion.pub}}
      - name: waiting
        idle: 12s
      - stop: minion

checks:
  - name: minion-loaded
    progress: {step: loaded}
  - name: waiting-is-idle
    no-spin: {node: minion, during: waiting}
