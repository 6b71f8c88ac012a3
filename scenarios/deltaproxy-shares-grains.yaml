format: 1
name: deltaproxy-shares-grains
summary: The proxy minions of a deltaproxy see its grains, and not those of their own devices
tags: [history, proxy]
upstream: {issue: 68248, affected: [3006.25], fixed: 3006.26, fails: each-has-its-own}

nodes:
  master: {config: {worker_threads: 2}}
  proxy: {controls: [east, west]}

files:
  pillar/top.sls: {yaml: {base: {'east or west': [dummy]}}}
  pillar/dummy.sls: {yaml: {proxy: {proxytype: dummy}}}

steps:
  - name: grains
    salt: {tgt: 'east,west', tgt_type: list, fun: grains.get, arg: [dummy_grain_2], timeout: 60s}

checks:
  - name: each-has-its-own
    result: {step: grains, equals: {east: two, west: two}}
