format: 1
name: syndic-does-not-start
summary: A syndic fails in its payload handler, and passes no job on
tags: [history, syndic]
upstream: {issue: 66237, affected: ['3007.0'], fixed: 3007.1, fails: handler-works}

nodes:
  master: {config: {worker_threads: 1, syndic_wait: 2, gather_job_timeout: 2}}
  lower: {role: master, config: {worker_threads: 1}}
  syndic: {host: lower, masters: [master], start: false}
  fleet: {virtual: 1, masters: [lower]}

steps:
  - {start: syndic, may-fail: true}
  - name: ping
    repeat: 2
    salt: {tgt: 'sim-*', fun: test.ping, timeout: 10s}

checks:
  - name: handler-works
    log-lacks: {node: syndic, text: "can't be used in 'await' expression|a coroutine was expected"}
  - name: minions-below-answer
    all-return: {step: ping, value: true}
