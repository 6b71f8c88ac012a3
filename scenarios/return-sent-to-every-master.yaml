format: 1
name: return-sent-to-every-master
summary: A minion with two masters sends a job's return to both
tags: [history, multimaster]
upstream: {issue: 62834, related: [65042], affected: ['3006.0', 3006.1, 3006.2], fixed: 3006.3, fails: only-the-asking-master-hears}

nodes:
  master: {config: &small {worker_threads: 1}}
  second: {role: master, config: *small}
  minion: {masters: [master, second]}

steps:
  - name: from-first
    salt: {tgt: minion, fun: test.echo, arg: [first], timeout: 60s}
    repeat: 3
  # A stray return travels the same connection as this one, and so arrives before it.
  - name: from-second
    node: second
    salt: {tgt: minion, fun: test.ping, timeout: 60s}

checks:
  - name: only-the-asking-master-hears
    events: {node: second, tag: salt/job/*/ret/minion, where: {fun: test.echo}, at-most: 0}
  - name: first-is-answered
    all-return: {step: from-first, value: first}
  - name: second-is-answered
    all-return: {step: from-second, value: true}
