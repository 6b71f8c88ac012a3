format: 1
name: publish-server-stalls-with-many-minions
summary: Jobs stop reaching minions once many have come and gone on the publish port
tags: [unproven, hang]
upstream:
  issue: 65265
  affected: ['3007.0', 3007.1]
  fixed: 3007.2
  fails: answers-under-churn
  tried: 3007.0 delivered five jobs to 300 minions.

params: {minions: 300, rounds: 5}

nodes:
  master: {config: {worker_threads: 3, gather_job_timeout: 5}}
  fleet: {virtual: $minions}

steps:
  - name: churn
    repeat: $rounds
    steps:
      - {faults: {offline: {share: 1}}, idle: 500ms}
      - name: ping
        salt: {tgt: '*', fun: test.ping, timeout: 10s}
        until: {'*': true}
        repeat: 4
        or-stop: true

checks:
  - name: answers-under-churn
    progress: {step: ping}
