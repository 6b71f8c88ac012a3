format: 1
name: tcp-channels-left-unclosed
summary: Over TCP, salt-call leaves its channels open and ends with errors
tags: [history, leak]
upstream: {issue: 66568, affected: [3007.8], fixed: '3007.10', fails: call-ends-quietly}
transports: [tcp]

nodes:
  master: {config: {worker_threads: 1}}
  minion: {}

steps:
  - name: call
    salt-call: {node: minion, fun: test.ping}

checks:
  - name: call-works
    result: {step: call, equals: true}
  - name: call-ends-quietly
    log-lacks: {step: call, text: 'Unclosed transport|unable to recv|Task was destroyed'}
