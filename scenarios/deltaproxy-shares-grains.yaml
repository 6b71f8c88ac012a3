format: 1
name: deltaproxy-shares-grains
summary: The proxy minions of a deltaproxy all have the grains of the first
tags: [history, proxy]
upstream: {issue: 68248, affected: [3006.25], fixed: 3006.26, fails: each-has-its-own}

nodes:
  master: {config: {worker_threads: 2}}
  proxy: {controls: [one, two]}

steps:
  - name: ids
    salt: {tgt: 'one,two', tgt_type: list, fun: grains.get, arg: [id], timeout: 60s}

checks:
  - name: each-has-its-own
    result: {step: ids, equals: {one: one, two: two}}
