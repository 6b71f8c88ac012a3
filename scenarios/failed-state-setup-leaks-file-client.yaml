format: 1
name: failed-state-setup-leaks-file-client
summary: A state run that fails while it is set up leaves its file client open
tags: [history, leak]
upstream: {issue: 69637, affected: [3006.27, 3008.2], fixed: cb098940aa, fails: failed-run-closes-all}

nodes:
  master: {config: {worker_threads: 6}}
  minion: {config: {request_channel_timeout: 2, request_channel_tries: 1, multiprocessing: false}}

files:
  salt/nothing.sls: {yaml: {nothing: test.nop}}
  pillar/stuck.sls: {text: "stuck: {{ salt['cmd.run']('saltsim-hold render') }}\n"}

steps:
  # Only the run's own pillar hangs, and not the one that the minion has.
  - write:
      pillar/top.sls:
        text: |
          {% if opts.get('pillarenv') %}
          base: {'*': [stuck]}
          {% endif %}
  - name: apply
    may-fail: true
    repeat: 2
    salt: {tgt: minion, fun: state.apply, arg: [nothing], kwarg: {pillarenv: base}, timeout: 60s}
  - name: held
    wait: {gate: render}
  - release: render

checks:
  - name: pillar-was-held-up
    progress: {step: held}
  - name: failed-run-closes-all
    no-residue: {node: minion, of: descriptors, after: apply, limit: 10}
