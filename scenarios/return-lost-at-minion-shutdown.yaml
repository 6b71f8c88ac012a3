format: 1
name: return-lost-at-minion-shutdown
summary: A job that has its own minion stopped succeeds, and its return is lost
tags: [history, returns]
upstream: {issue: 68183, affected: [3006.14, 3007.6], fixed: 3006.15, fails: result-is-delivered}

nodes:
  master: {config: {worker_threads: 3}}
  minion: {}

steps:
  # This is what `systemctl --no-block restart salt-minion` comes to.
  - name: stop-itself
    exits: minion
    salt:
      tgt: minion
      fun: cmd.run
      arg: ['kill -TERM {{ grains.pid }} && echo stopping']
      kwarg: {template: jinja, python_shell: true}
      timeout: 15s
      stream: true

checks:
  - name: result-is-delivered
    result: {step: stop-itself, equals: {minion: stopping}}
