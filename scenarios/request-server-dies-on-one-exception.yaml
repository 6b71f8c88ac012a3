format: 1
name: request-server-dies-on-one-exception
summary: A worker stops serving after one request whose handler raises
tags: [history, hang]
upstream: {issue: 66519, affected: [3007.4], fixed: 3007.5, fails: master-still-serves}

nodes:
  master: {config: {worker_threads: 1}}

steps:
  - name: before
    request: &ping {enc: clear, load: {cmd: ping}}
  # A sign-in without an id.
  - name: bad
    request: {enc: clear, load: {cmd: _auth}}
    deadline: 10s
    may-fail: true
  - name: after
    request: *ping
    deadline: 20s

checks:
  - name: master-serves
    finishes: {step: before}
  - name: master-still-serves
    finishes: {step: after}
