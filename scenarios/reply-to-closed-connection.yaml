# RequestServer.handle_message in salt/transport/tcp.py writes its reply without allowing for a connection that has closed
# since the request came. Each such request leaves a traceback in the master's log.
format: 1
name: reply-to-closed-connection
summary: A TCP master logs a traceback for each request whose minion has gone before the reply
tags: [found]
upstream: {related: [41812], affected: [3006.27], fails: master-logs-no-traceback}
transports: [tcp]

nodes:
  master: {config: {worker_threads: 3}}
  fleet: {virtual: 2}

files:
  pillar/slow.sls: {text: "slow: {{ salt['cmd.run']('saltsim-hold render') }}"}

steps:
  - write: {pillar/top.sls: {yaml: {base: {'*': [slow]}}}}
  - {salt: {tgt: '*', fun: saltutil.refresh_pillar, async: true}, may-fail: true}
  - wait: {gate: render}
  - faults: {refuse: {}}
    steps: [{release: render}, {idle: 3s}]
  - {name: back, salt: {tgt: '*', fun: test.ping, timeout: 2s}, until: {'*': true}}

checks:
  - progress: {step: back}
  - {name: master-logs-no-traceback, log-lacks: {node: master, text: StreamClosedError}}
