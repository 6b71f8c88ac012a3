format: 1
name: pillar-differs-from-run-to-run
summary: Which pillar environment wins changes each time that the master starts
tags: [history, pillar]
upstream: {issue: 44937, related: [68785], affected: [3006.16, 3006.26, 3008.1], fixed: 3006.27, also-fixed: [3008.2], fails: same-after-each-restart}

nodes:
  master:
    config:
      worker_threads: 1
      gather_job_timeout: 1
      pillar_roots:
        one: ['@ROOT@/srv/pillar/one']
        two: ['@ROOT@/srv/pillar/two']
        three: ['@ROOT@/srv/pillar/three']
        four: ['@ROOT@/srv/pillar/four']
        five: ['@ROOT@/srv/pillar/five']
        six: ['@ROOT@/srv/pillar/six']
  fleet: {virtual: 1, config: {random_reauth_delay: 0}}

files:
  pillar/one/top.sls: {yaml: {one: {'*': [winner]}}}
  pillar/one/winner.sls: {yaml: {winner: 1}}
  pillar/two/top.sls: {yaml: {two: {'*': [winner]}}}
  pillar/two/winner.sls: {yaml: {winner: 2}}
  pillar/three/top.sls: {yaml: {three: {'*': [winner]}}}
  pillar/three/winner.sls: {yaml: {winner: 3}}
  pillar/four/top.sls: {yaml: {four: {'*': [winner]}}}
  pillar/four/winner.sls: {yaml: {winner: 4}}
  pillar/five/top.sls: {yaml: {five: {'*': [winner]}}}
  pillar/five/winner.sls: {yaml: {winner: 5}}
  pillar/six/top.sls: {yaml: {six: {'*': [winner]}}}
  pillar/six/winner.sls: {yaml: {winner: 6}}

steps:
  - name: first
    salt: &read {tgt: '*', fun: pillar.items, timeout: 5s}
    until: &any {'*': {winner: '> 0'}}
  # By chance the same one wins all four times in one run of 216.
  - repeat: 3
    steps:
      - restart: master
      - {name: again, salt: *read, until: *any}

checks:
  - name: same-after-each-restart
    same-result: {step: again, as: first}
