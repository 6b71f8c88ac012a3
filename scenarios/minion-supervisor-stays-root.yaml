format: 1
name: minion-supervisor-stays-root
summary: The first process of a minion that has a user stays root
tags: [history, security]
upstream: {issue: 68115, affected: [3006.25, 3008.1], fixed: 3006.26, also-fixed: [3008.2], fails: nothing-stays-root}

nodes:
  master: {config: {worker_threads: 1}}
  minion: {user: salt}

steps:
  - name: as-salt
    node: minion
    measure: {of: processes, owner: salt}
  - name: as-root
    node: minion
    measure: {of: processes, owner: root}

checks:
  - name: minion-has-its-user
    result: {step: as-salt, at-least: 1}
  - name: nothing-stays-root
    result: {step: as-root, equals: 0}
