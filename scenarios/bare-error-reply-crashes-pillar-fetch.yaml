format: 1
name: bare-error-reply-crashes-pillar-fetch
summary: A minion raises a TypeError when the master refuses its pillar request with plain text
tags: [history, pillar]
upstream: {issue: 69228, affected: [3006.25, '3008.0'], fixed: 3006.26, fails: refusal-is-understood}

nodes:
  master: {config: {worker_threads: 1}}
  minion: {}

steps:
  # With the minion's cache file a folder, the master fails while it handles the request.
  - faults: {damage: {node: master, path: master/cache/minions/minion, how: remove}}
    put: {master/cache/minions/minion/data.p/in-the-way: {text: ''}}
  - name: ask
    may-fail: true
    salt: {tgt: minion, fun: pillar.items, timeout: 30s}

checks:
  - name: refusal-is-understood
    log-lacks: {node: minion, text: string indices must be integers}
  - name: minion-answers
    result: {step: ask, avoids: 'Minion did not return*'}
