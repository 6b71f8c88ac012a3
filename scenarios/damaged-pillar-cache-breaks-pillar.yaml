format: 1
name: damaged-pillar-cache-breaks-pillar
summary: A minion has no pillar for as long as its file in the master's pillar cache is damaged
tags: [history, pillar]
upstream: {issue: 62527, related: [63729], affected: [3005.1], fixed: '3006.0', fails: cache-is-rebuilt}

nodes:
  master: {config: {worker_threads: 1, pillar_cache: true, pillar_cache_backend: disk}}
  minion: {}

files:
  pillar/top.sls: {yaml: {base: {'*': [size]}}}
  pillar/size.sls: {yaml: {size: 3}}

steps:
  - name: before
    salt: &read {tgt: minion, fun: pillar.items, timeout: 30s}
  - name: damaged
    faults: {damage: {node: master, path: master/cache/pillar_cache, how: halve}}
    salt: *read

checks:
  - all-return: {step: before, value: {size: 3}}
  - name: cache-is-rebuilt
    all-return: {step: damaged, value: {size: 3}}
