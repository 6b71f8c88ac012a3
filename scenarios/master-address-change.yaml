format: 1
name: master-address-change
summary: A minion keeps dialling its master's old address after the name has been pointed elsewhere
tags: [history, reconnect]
upstream: {issue: 63654, related: [66760], affected: [3006.7, '3007.0'], fixed: 3006.8, fails: minion-follows-the-name}

nodes:
  master: {config: {worker_threads: 1, gather_job_timeout: 1}}
  minion:
    by-name: true
    config: {master_alive_interval: 3, auth_timeout: 5, auth_tries: 1, master_tries: -1}

steps:
  - name: before
    salt: {tgt: minion, fun: test.ping, timeout: 60s}
  - move: master
  - name: after
    salt: {tgt: minion, fun: test.ping, timeout: 2s}
    until: {minion: true}
    repeat: 20

checks:
  - name: answers-at-the-old-address
    all-return: {step: before, value: true}
  - name: minion-follows-the-name
    progress: {step: after}
