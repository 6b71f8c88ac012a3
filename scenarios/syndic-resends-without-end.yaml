format: 1
name: syndic-resends-without-end
summary: A syndic whose master acknowledges too slowly sends the same returns for ever
tags: [history, syndic]
upstream: {issue: 61845, affected: [3006.16, 3007.8], fixed: 3006.17, fails: resends-are-bounded}

params: {minions: 2}
patience: 30s
waive:
  returns-complete: a return that is not acknowledged in time is sent again, so it reaches the top bus more than once

nodes:
  master: {config: {worker_threads: 1}}
  lower: {role: master, config: {worker_threads: 1}}
  syndic:
    host: lower
    masters: [master]
    config: {syndic_retries: 1, return_retry_timer: 2, return_retry_timer_max: 2, return_retry_tries: 1, request_channel_timeout: 2}
  fleet: {virtual: $minions, masters: [lower]}

files:
  pillar/top.sls: {yaml: {base: {'*': [bulk]}}}
  pillar/bulk.sls: {text: "bulk: {{ 'x' * 40000 }}\n"}

steps:
  # The return takes 4 s to go up, so it arrives each time, and each time after the syndic has given up on it.
  - faults: {bandwidth: {nodes: [syndic], rate: 10KB}}
    steps:
      - name: first
        salt: {tgt: sim-00001, fun: pillar.items, async: true}
      - wait: {event: salt/job/*/ret/sim-00001, since: first}
      # Salt looks at a failed send only when it has the next one to make.
      - salt: {tgt: sim-00002, fun: test.ping, async: true}
      - idle: 20s

checks:
  - name: resends-are-bounded
    events: {tag: salt/job/*/ret/sim-00001, where: {fun: pillar.items}, at-least: 1, at-most: 2}
