# Syndic.syndic_cmd in salt/minion.py defines timeout_handler, which logs a warning, and since the move to asyncio never
# uses it. So the timeout escapes into the loop that reads the publish socket.
format: 1
name: syndic-timeout-unhandled
summary: A syndic logs a traceback for each job that its own master is too slow to take
tags: [found]
upstream: {affected: [3008.2], fails: syndic-handles-the-timeout}

nodes:
  master: {config: {worker_threads: 3, gather_job_timeout: 2, syndic_wait: 1}}
  lower: {role: master, config: {worker_threads: 3}}
  syndic: {host: lower, masters: [master]}
  fleet: {virtual: 1, masters: [lower]}

steps:
  - &ping {name: before, salt: {tgt: '*', fun: test.ping, timeout: 2s}, until: {sim-00001: true}}
  - faults: {kill: [lower]}
    steps: [{salt: {tgt: '*', fun: test.ping, timeout: 1s}, may-fail: true}, {idle: 5s}]
  - {<<: *ping, name: back}

checks:
  - progress: {step: before}
  - progress: {step: back}
  - {name: syndic-handles-the-timeout, log-lacks: {node: syndic, text: SaltReqTimeoutError}}
