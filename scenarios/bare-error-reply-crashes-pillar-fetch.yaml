format: 1
name: bare-error-reply-crashes-pillar-fetch
summary: A minion raises a TypeError when the master refuses its pillar request with plain text
tags: [history, pillar]
upstream: {issue: 69228, affected: [3006.25, '3008.0'], fixed: 3006.26, also-fixed: [3008.1], fails: refusal-is-understood}

nodes:
  master: {config: {worker_threads: 1}}
  minion: {config: {auth_timeout: 60}}

steps:
  # Every request is now too old when it arrives, and gets the words "bad load".
  - {restart: master, config: {request_server_ttl: 1}}
  - name: ask
    faults: {latency: {delay: 1100ms}}
    may-fail: true
    salt-call: {node: minion, fun: pillar.items}

checks:
  - name: request-is-refused
    log-has: {node: master, text: 'expired ttl|older than request_server_ttl'}
  - name: refusal-is-understood
    log-lacks: {step: ask, text: string indices must be integers}
