# Minion.handle_event in salt/minion.py schedules status.ping_master, which watches for the first master, inside the block
# that schedules status.master. That block is skipped over TCP, where a lost connection needs no polling to be noticed.
format: 1
name: no-failback-over-tcp
summary: Over TCP a minion that has failed over never goes back to its first master, though master_failback is set
tags: [found]
upstream: {related: [38376], affected: [3006.27, 3008.2], fails: minion-fails-back}
transports: [tcp]

nodes:
  master: {config: {worker_threads: 3, gather_job_timeout: 2}}
  other: {role: master, config: {worker_threads: 3, gather_job_timeout: 2}}
  minion:
    masters: [master, other]
    config: {master_type: failover, master_failback: true, master_failback_interval: 2, master_alive_interval: 2, master_tries: -1, retry_dns: 0}

steps:
  - faults: {refuse: {master: master}}
    steps: [&ping {name: away, node: other, salt: {tgt: minion, fun: test.ping, timeout: 2s}, until: {minion: true}, or-stop: true}]
  - {<<: *ping, name: back, node: master, repeat: 18}

checks:
  - progress: {step: away}
  - {name: minion-fails-back, progress: {step: back}}
