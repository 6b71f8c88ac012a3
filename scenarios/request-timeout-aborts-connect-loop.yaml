format: 1
name: request-timeout-aborts-connect-loop
summary: A request that fails just after it has timed out ends the attempts of a minion to connect
tags: [unproven, reconnect]
upstream:
  issue: 68506
  affected: [3006.25, 3008.1]
  fixed: 3006.26
  also-fixed: [3008.2]
  fails: attempts-go-on
  tried: 3006.25 passed.

nodes:
  master: {config: {worker_threads: 1}}
  minion: {start: false, config: {auth_timeout: 1, auth_tries: 1, master_tries: -1}}

steps:
  - faults: {latency: {delay: 500ms}}
    steps:
      - {start: minion, no-wait: true}
      - {node: minion, wait: {file: minion/pki/minion.pub}}
      - repeat: 5
        steps:
          - idle: 900ms
          - {faults: {refuse: {}}, idle: 300ms}
  - name: ping
    salt: {tgt: minion, fun: test.ping, timeout: 3s}
    until: {minion: true}

checks:
  - name: attempts-go-on
    log-lacks: {node: minion, text: "'NoneType' object is not iterable"}
  - name: minion-connects
    progress: {step: ping}
