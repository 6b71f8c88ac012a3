format: 1
name: minion-fd-leak-master-down
summary: A minion keeps descriptors after each failed attempt to reach its master
tags: [history, leak]
upstream: {issue: 68901, affected: [3006.23], fixed: 3006.24, fails: attempts-leak-nothing}

params: {outage: 12s}

nodes:
  master: {config: {worker_threads: 3}}
  # With these an attempt takes two seconds.
  minion: {start: false, config: {auth_timeout: 1, auth_tries: 1, acceptance_wait_time: 1}}

steps:
  - name: outage
    faults: {refuse: {}}
    steps:
      - start: minion
      # A minion makes its key when it has loaded, just before it first signs in.
      - {name: loaded, node: minion, wait: {file: minion/pki/minion.pub}}
      - name: first-attempts
        idle: 2s
      - name: attempts
        idle: $outage
  - name: back
    salt: {tgt: minion, fun: test.ping}
    until: {minion: true}

checks:
  - name: minion-loaded
    progress: {step: loaded}
  - name: attempts-leak-nothing
    no-growth: {node: minion, of: descriptors, per: attempts, limit: 1}
  - name: minion-joins-afterwards
    progress: {step: back}
