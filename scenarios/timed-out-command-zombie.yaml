format: 1
name: timed-out-command-zombie
summary: A command that cmd.run kills at its timeout stays a zombie
tags: [history, leak]
upstream: {issue: 69847, affected: [3006.25], fixed: 3006.26, fails: killed-commands-are-reaped}

params: {commands: 4}

nodes:
  master: {config: {worker_threads: 3}}
  minion: {}

steps:
  - name: time-outs
    repeat: $commands
    concurrency: $commands
    # The sleep outlives the shell and holds its output open, so nothing reaps the shell in passing.
    salt: {tgt: minion, fun: cmd.run, arg: ['sleep 600; true'], kwarg: {timeout: 1, python_shell: true}, timeout: 60s}
  # A job's own process is a zombie too, until the minion's next round.
  - name: reaping
    idle: 3s

checks:
  - name: commands-timed-out
    result: {step: time-outs, matches: {minion: '*Timed out*'}}
  - name: killed-commands-are-reaped
    no-residue: {node: minion, of: zombies, after: reaping, since: time-outs}
