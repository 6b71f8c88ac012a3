format: 1
name: caught
summary: Each check fails on what it is meant to catch
patience: 4s
nodes:
  master: {}
  minion: {reap: false}
steps:
  - {name: litter, repeat: 4, shell: 'mktemp -p master/cache'}
  - {name: orphan, salt: {tgt: minion, fun: cmd.run, arg: ['(true &) ; sleep 0.2'], kwarg: {python_shell: true}}}
  - {name: hang, deadline: 4s, shell: sleep 600}
  - {name: never, until: 1, repeat: 2, every: 10ms, shell: echo 0}
  - name: unheard
    steps:
      - {faults: {refuse: {}}, salt: {tgt: minion, fun: test.ping, async: true}}
  - {name: complain, shell: 'echo out of cheese >> master.log'}
checks:
  - no-growth: {node: master, of: files, per: litter, limit: 0.5}
  - no-residue: {node: minion, of: zombies, after: orphan}
  - finishes: {step: hang}
  - progress: {step: never}
  - result: {step: never, at-least: 1}
  - events: {tag: 'salt/job/*/ret/minion', during: orphan, where: {fun: cmd.run}, at-most: 0}
  - returns: {step: unheard}
  - log-lacks: {node: master, text: 'out of \w+'}
