format: 1
name: dns-outage-hangs-grains
summary: With a resolver that never answers, loading the grains waits out every look-up in turn
tags: [history, host]
upstream: {issue: 65324, affected: [3006.27, 3008.2], fixed: d319012784, fails: grains-load-in-time}

nodes:
  master: {config: {worker_threads: 1}}
  minion: {config: {grains_dns_lookup_timeout: 1}}

steps:
  # The control is the same call, but no shorter than the 5 s for which one query waits.
  - name: control
    parallel:
      - salt-call: &call {node: minion, fun: grains.item, arg: [id, fqdn_ip4], flags: [--local]}
      - idle: 5s
  - name: outage
    faults: {resolver: {node: minion, how: hangs}}
    salt-call: *call

checks:
  - name: grains-load
    result: {step: outage, matches: {id: minion}}
  - name: grains-load-in-time
    duration: {of: {step: outage}, against: {step: control}, at-most: 3}
