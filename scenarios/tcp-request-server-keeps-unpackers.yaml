format: 1
name: tcp-request-server-keeps-unpackers
summary: The TCP request server keeps memory for each connection that has closed
tags: [unproven, leak]
upstream:
  issue: 67931
  related: [68394]
  affected: [3006.16, 3007.8]
  fixed: 3006.17
  also-fixed: [3007.9]
  fails: closed-connections-cost-nothing
  tried: The memory of 3006.16 stayed within the limit.
transports: [tcp]

params: {calls: 300}

nodes:
  master: {config: {worker_threads: 1}}

steps:
  - name: warm-up
    repeat: 50
    request: &ping {enc: clear, version: 3, load: {cmd: ping}}
  - name: connections
    repeat: $calls
    request: *ping

checks:
  - name: closed-connections-cost-nothing
    no-growth: {node: master, of: memory, per: connections, limit: 10KB}
