format: 1
name: queued-state-returns-under-new-jid
summary: A state run that waited in the queue returns under a job id that nobody published
tags: [history, returns]
upstream: {issue: 69386, affected: [3006.24, 3006.25, 3007.14, 3008.0], fixed: 3006.26, fails: return-keeps-its-id}

nodes:
  master: {config: {worker_threads: 3}}
  minion: {}

files:
  salt/slow.sls:
    text: |
      slow/started:
        event.send
      {{ opts.cachedir }}/gate:
        file.exists:
          - retry: {attempts: 300, interval: 1}
  salt/quick.sls: {yaml: {quick: test.succeed_without_changes}}

steps:
  - name: slow
    salt: {tgt: minion, fun: state.sls, arg: [slow], async: true}
  - name: started
    wait: {event: slow/started, since: slow}
  - name: queued
    salt: {tgt: minion, fun: state.sls, arg: [quick], kwarg: {queue: true}, async: true}
  - name: queueing
    idle: 4s
  - name: open-gate
    salt-call: {node: minion, fun: file.touch, arg: ['@ROOT@/minion/cache/gate']}
  - name: results
    wait: {event: salt/job/*/ret/minion, where: {fun: state.sls, retcode: 0}, count: 2, since: slow}

checks:
  - name: second-run-waits
    events: {tag: salt/job/*/ret/minion, during: queueing, exactly: 0}
  - name: both-runs-succeed
    progress: {step: results}
  - name: return-keeps-its-id
    returns: {step: queued}
