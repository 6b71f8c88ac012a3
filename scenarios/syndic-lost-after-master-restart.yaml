format: 1
name: syndic-lost-after-master-restart
summary: Minions behind a syndic stay out of reach after the syndic's own master restarts
tags: [history, syndic]
upstream: {issue: 34973, related: [68915], affected: [3006.16, 3006.27], fails: back-after-lower-restart}

nodes:
  master: {config: {worker_threads: 1, syndic_wait: 2, gather_job_timeout: 2}}
  lower: {role: master, config: {worker_threads: 1}}
  syndic: {host: lower, masters: [master]}
  fleet: {virtual: 2, masters: [lower]}

steps:
  - &ping
    name: before
    salt: {tgt: 'sim-*', fun: test.ping, timeout: 3s}
    until: {sim-00001: true, sim-00002: true}
    repeat: 10
  - restart: master
  - {<<: *ping, name: after-top}
  - restart: lower
  # The minions are back below before they are sought from above.
  - {<<: *ping, name: below, node: lower}
  - {<<: *ping, name: after-lower}

checks:
  - progress: {step: before}
  - {name: back-after-top-restart, progress: {step: after-top}}
  - progress: {step: below}
  - {name: back-after-lower-restart, progress: {step: after-lower}}
