format: 1
name: grain-target-waits-for-uncached-minion
summary: A target by grain takes in every minion that the master has no grains of
tags: [history, targets]
upstream: {issue: 68976, affected: [3006.25], fixed: 3006.26, fails: only-matches-are-awaited}

nodes:
  master: {config: {worker_threads: 1, gather_job_timeout: 1}}
  web: {virtual: 1, prefix: web-, profile: {grains: {role: web}}}
  db: {virtual: 1, prefix: db-, profile: {grains: {role: db}}}

steps:
  - name: ping
    faults: {damage: {node: master, path: master/cache/minions/db-00001, how: remove}}
    salt: {tgt: 'role:web', tgt_type: grain, fun: test.ping, timeout: 3s}

checks:
  - name: only-matches-are-awaited
    result: {step: ping, equals: {web-00001: true}}
