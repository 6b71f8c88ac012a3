format: 1
name: caught
summary: Each check fails on what it is meant to catch
patience: 4s
nodes:
  master: {config: {gather_job_timeout: 1}}
  minion: {reap: false}
  fleet: {virtual: 1}
steps:
  - {name: litter, repeat: 4, shell: 'mktemp -p master/cache'}
  - {name: orphan, salt: {tgt: minion, fun: cmd.run, arg: ['(true &) ; sleep 0.2'], kwarg: {python_shell: true}}}
  - {name: hang, deadline: 4s, shell: sleep 600}
  - {name: never, until: 1, repeat: 2, every: 10ms, shell: echo 0}
  - {name: partly, faults: {offline: {share: 1}}, until: {'*': true}, repeat: 1, salt: {tgt: '*', fun: test.ping, timeout: 1s}}
  - name: unheard
    steps:
      - {faults: {refuse: {nodes: [minion]}}, salt: {tgt: minion, fun: test.ping, async: true}}
  - {name: complain, shell: 'echo out of cheese >> master.log'}
checks:
  - no-growth: {node: master, of: files, per: litter, limit: 0.5}
  - no-residue: {node: minion, of: zombies, after: orphan}
  - finishes: {step: hang}
  - progress: {step: never}
  - progress: {step: partly}
  - result: {step: never, at-least: 1}
  - events: {tag: 'salt/job/*/ret/minion', during: orphan, where: {fun: cmd.run}, at-most: 0}
  - returns: {step: unheard}
  - log-lacks: {node: master, text: 'out of \w+'}
