format: 1
name: large-scheduled-run-wedges-minion
summary: After a scheduled run of a thousand states, the minion no longer answers
tags: [history, hang]
upstream: {issue: 65940, affected: [3006.5], fails: minion-still-answers}

params: {states: 1000}
patience: 60s

nodes:
  master: {config: {worker_threads: 3}}
  minion:
    config:
      grains: {states: $states}
      schedule: {large: {function: state.sls, args: [large], days: 1}}

files:
  salt/large.sls:
    text: |
      {% for n in range(grains.states) %}
      command-{{ n }}:
        cmd.run:
          - name: echo {{ n }}
      {% endfor %}

steps:
  - name: run-job
    salt: {tgt: minion, fun: schedule.run_job, arg: [large], timeout: 60s}
  - name: result
    wait: {event: salt/job/*/ret/minion, where: {fun: state.sls, retcode: 0}, since: run-job}
  - name: ping
    repeat: 3
    salt: {tgt: minion, fun: test.ping, timeout: 30s}
  - name: reaping
    idle: 3s

checks:
  - name: run-returns
    progress: {step: result}
  - name: minion-still-answers
    all-return: {step: ping, value: true}
  - name: job-is-reaped
    no-residue: {node: minion, of: zombies, after: reaping, since: run-job}
