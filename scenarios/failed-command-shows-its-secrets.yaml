format: 1
name: failed-command-shows-its-secrets
summary: The error for a command that cannot start quotes its environment
tags: [history, security]
upstream: {issue: 69075, affected: [3006.25], fixed: 3006.26, fails: environment-stays-private}

nodes:
  master: {config: {worker_threads: 1}}
  minion: {}

steps:
  - name: run
    may-fail: true
    salt: {tgt: minion, fun: cmd.run, arg: [no-such-program], kwarg: {python_shell: false, env: {WORD: sesame}}, timeout: 30s}

checks:
  - name: error-names-the-command
    result: {step: run, matches: {minion: '*no-such-program*'}}
  - name: environment-stays-private
    result: {step: run, avoids: '*sesame*'}
