format: 1
name: tcp-minion-piles-up-request-connections
summary: A TCP minion gains connections to the request port as it works
tags: [history, leak]
upstream: {issue: 67076, affected: [3006.9, 3006.14], fixed: 3006.15, also-fixed: [3007.7], fails: connections-level-off}
transports: [tcp]

params: {rounds: 8}

nodes:
  master: {config: {worker_threads: 2}}
  minion: {config: {multiprocessing: false}}

steps:
  - name: warm-up
    salt: &refresh {tgt: minion, fun: saltutil.refresh_pillar, kwarg: {wait: true}, timeout: 30s}
  - name: rounds
    repeat: $rounds
    salt: *refresh

checks:
  - name: connections-level-off
    no-growth: {node: minion, of: connections, port: request, per: rounds, limit: 0.4}
