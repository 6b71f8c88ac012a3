format: 1
name: request-server-dies-on-one-exception
summary: A worker stops serving after one request whose handler raises
tags: [history, hang]
# From 3007.5 the worker survives the exception, but owes a reply that it never sends, and so serves nobody else.
upstream: {issue: 66519, affected: [3007.4, 3007.8, 3007.14], fixed: '3008.0', fails: master-still-serves}

nodes:
  master: {config: {worker_threads: 1}}

steps:
  - name: before
    request: &ping {enc: clear, version: 3, load: {cmd: ping}}
  # A sign-in without an id.
  - name: bad
    request: {enc: clear, version: 3, load: {cmd: _auth}}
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
