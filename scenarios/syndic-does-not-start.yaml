format: 1
name: syndic-does-not-start
summary: A syndic ends as soon as it has started
tags: [history, syndic]
upstream: {issue: 66237, affected: ['3007.0'], fixed: 3007.1, fails: syndic-starts}

nodes:
  master: {config: {worker_threads: 1, syndic_wait: 2, gather_job_timeout: 2}}
  lower: {role: master, config: {worker_threads: 1}}
  syndic: {host: lower, masters: [master], start: false}
  fleet: {virtual: 1, masters: [lower]}

steps:
  - {name: start, start: syndic, may-fail: true}
  - name: ping
    salt: {tgt: 'sim-*', fun: test.ping, timeout: 5s}

checks:
  - name: syndic-starts
    result: {step: start, matches: {ended: false}}
  - name: minions-below-answer
    all-return: {step: ping, value: true}
