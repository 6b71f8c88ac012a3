format: 1
name: deltaproxy-shares-grains
summary: The proxy minions of a deltaproxy share their grains
tags: [unproven, proxy]
upstream:
  issue: 68248
  affected: [3006.25]
  fixed: 3006.26
  fails: each-has-its-own
  tried: With the dummy proxy each had its own id on 3006.25, and the grains of the dummy itself were missing on 3006.26 too.

nodes:
  master: {config: {worker_threads: 2}}
  proxy: {controls: [east, west]}

files:
  pillar/top.sls: {yaml: {base: {'east or west': [dummy]}}}
  pillar/dummy.sls: {yaml: {proxy: {proxytype: dummy}}}

steps:
  - name: grains
    salt: {tgt: 'east,west', tgt_type: list, fun: grains.get, arg: [id], timeout: 60s}

checks:
  - name: each-has-its-own
    result: {step: grains, equals: {east: east, west: west}}
