format: 1
name: slow-pillar-cut-off-at-30s
summary: A minion gives up on a pillar after 30 s and asks again, so that it is rendered several times
tags: [history, pillar]
upstream: {issue: 66061, related: [63824], affected: [3006.5, 3006.6], fixed: 3006.7, fails: one-render}

nodes:
  master: {config: {worker_threads: 3}}
  minion: {}

files:
  pillar/slow.sls: {text: "slow: {{ salt['cmd.retcode']('saltsim-hold render') }}\n"}

steps:
  - write: {pillar/top.sls: {yaml: {base: {'*': [slow]}}}}
  - parallel:
      - name: ask
        salt: {tgt: minion, fun: pillar.items, timeout: 120s}
      - steps:
          - wait: {gate: render}
          - idle: 35s
          - release: render
  - name: renders
    count-runs: render

checks:
  - name: one-render
    result: {step: renders, equals: 1}
  - name: pillar-arrives
    all-return: {step: ask, value: {slow: 0}}
