format: 1
name: stalled-tcp-minion-blocks-publish
summary: A minion that has stopped reading keeps jobs from the minions after it in the master's write order
tags: [history, back-pressure]
upstream: {issue: 66282, affected: [3006.26, 3007.14, 3008.1], fixed: 3006.27, fails: healthy-minions-get-the-job}

params: {minions: 20, stalled: 2}
transports: [tcp]

nodes:
  master: {config: {worker_threads: 1}}
  # Salt writes to a job's minions in the order of their ids, so these come first.
  deaf: {virtual: 2, prefix: deaf-}
  fleet: {virtual: $minions}

files:
  runners/bulky.py: {fixture: python/runners/bulky.py}

steps:
  - faults: {stalled-readers: {nodes: [deaf], count: $stalled}}
    steps:
      - name: fill-buffers
        salt-run: {fun: bulky.publish, kwarg: {tgt: deaf-*, jobs: 24, size: 500000}}
      - name: ping
        salt: {tgt: '*', fun: test.ping, async: true}
      - name: answers
        wait: {event: salt/job/*/ret/sim-*, count: $minions, since: ping}

checks:
  - name: bulky-jobs-published
    result: {step: fill-buffers, equals: 24}
  - name: healthy-minions-get-the-job
    progress: {step: answers}
