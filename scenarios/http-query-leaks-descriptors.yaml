format: 1
name: http-query-leaks-descriptors
summary: A process that lives long keeps descriptors for each http.query
tags: [history, leak]
upstream: {issue: 68456, affected: [3007.8, 3008.1], fixed: 3008.2, fails: queries-leak-nothing}

nodes:
  master:
    config:
      worker_threads: 3
      engines_dirs: ['@ROOT@/engines']
      engines: [{poller: {url: '@URL(http)@/page', pause: 0.1}}]
    files:
      engines/poller.py: {fixture: python/engines/poller.py}
  http:
    files: {page: {text: hello}}

steps:
  - name: warm-up
    node: http
    wait: {log: GET /page, count: 5}
  - name: queries
    idle: 4s

checks:
  - name: engine-asks
    log-has: {node: http, text: GET /page, at-least: 25}
  - name: queries-leak-nothing
    no-growth: {node: master, of: descriptors, per: queries, limit: 2}
