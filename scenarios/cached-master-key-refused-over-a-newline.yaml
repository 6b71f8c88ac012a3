format: 1
name: cached-master-key-refused-over-a-newline
summary: A minion refuses its master if its copy of that master's key differs only in white space
tags: [history, auth]
upstream: {issue: 68493, affected: [3006.25], fixed: 3006.26, fails: minion-signs-in}

nodes:
  master: {config: {worker_threads: 1}}
  minion: {}

steps:
  - stop: minion
  - read: master/pki/master.pub
    keep: {KEY: ''}
  - node: minion
    put: {minion/pki/minion_master.pub: {text: "@KEY@\n"}}
  - {name: start, start: minion, may-fail: true}

checks:
  - name: minion-signs-in
    result: {step: start, matches: {serves: true}}
