format: 1
name: syndic-cluster-cli-waits-for-timeout
summary: Under a syndic in cluster mode, salt waits out its whole timeout although every minion has answered
tags: [history, syndic]
upstream: {issue: 68319, affected: [3006.9, 3006.17, 3007.9], fixed: 3006.18, fails: command-ends-before-its-timeout}

params: {minions: 5}

nodes:
  master: {config: {worker_threads: 1, master_id: top, syndic_wait: 3}}
  lower: {role: master, config: {worker_threads: 1, master_id: lower}}
  syndic: {host: lower, masters: [master], config: {syndic_mode: cluster}}
  fleet: {virtual: $minions, masters: [lower]}

steps:
  - name: ping
    salt: {tgt: sim-00001, fun: test.ping, timeout: 600s}
    deadline: 60s

checks:
  - name: command-ends-before-its-timeout
    finishes: {step: ping}
  - name: minion-answers
    result: {step: ping, equals: {sim-00001: true}}
