format: 1
name: parallel-state-fork-spin
summary: Parallel states that fetch files spin for ever on the connection that they inherit
tags: [history, hang]
upstream: {issue: 68940, related: [65709], affected: [3006.5, 3006.25, 3007.13], fixed: 3006.26, fails: parallel-run-ends}

params: {parallel: true}

nodes:
  # Presence events are the clock.
  master: {config: {worker_threads: 3, presence_events: true, loop_interval: 1}}
  minion: {}

files:
  salt/source.txt: {text: "from the master\n"}
  salt/copies.sls:
    text: |
      {% for n in range(4) %}
      {{ opts.cachedir }}/copy-{{ n }}:
        file.managed:
          - source: salt://source.txt
          - parallel: {{ pillar.parallel }}
      {% endfor %}

steps:
  - name: serial
    salt: {tgt: minion, fun: state.apply, arg: [copies], kwarg: {pillar: {parallel: false}, test: true}, timeout: 60s}
  - name: apply
    salt: {tgt: minion, fun: state.apply, arg: [copies], kwarg: {pillar: {parallel: $parallel}}, async: true}
  - name: result
    wait:
      event: salt/job/*/ret/minion
      where: {fun: state.apply, retcode: 0}
      since: apply
      clock: salt/presence/present
      ticks: 30

checks:
  - name: serial-run-ends
    result: {step: serial, matches: {minion: {'*': {name: '*/copy-?'}}}}
  - name: parallel-run-ends
    progress: {step: result}
