format: 1
name: api-memory-grows-per-request
summary: salt-api gains memory with each job that it runs
tags: [history, api]
upstream: {issue: 68637, related: [69914], affected: [3006.16, 3006.24], fixed: 3006.25, fails: requests-cost-no-memory}

params: {minions: 2, requests: 500}

nodes:
  master: {config: {worker_threads: 3}}
  # Each of Salt's threads takes memory at its first request, and there are 100 by default.
  api: {config: {rest_cherrypy: {thread_pool: 2}}}
  fleet: {virtual: $minions}

steps:
  - name: warm-up
    repeat: 150
    api: &ping {client: local, tgt: sim-00001, fun: test.ping}
  - name: requests
    repeat: $requests
    api: *ping

checks:
  - name: all-answered
    result: {step: requests, equals: {sim-00001: true}}
  - name: requests-cost-no-memory
    no-growth: {node: api, of: memory, per: requests, limit: 10KB}
