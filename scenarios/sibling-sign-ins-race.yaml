format: 1
name: sibling-sign-ins-race
summary: A minion whose channels sign in at the same moment fails on its credentials and falls silent
tags: [unproven, auth]
upstream:
  issue: 67947
  affected: [3006.27, 3008.2]
  fixed: 28ce2e6ec4
  fails: sign-ins-do-not-collide
  tried: 3006.27 passed.

params: {rotations: 3}

nodes:
  master: {config: {worker_threads: 3, loop_interval: 1, gather_job_timeout: 2}}
  minion:
    config:
      multiprocessing: false
      random_reauth_delay: 0
      schedule:
        one: &often {function: saltutil.refresh_pillar, seconds: 1, return_job: false}
        two: {<<: *often, function: mine.update}
  fleet: {virtual: 1}

steps:
  - name: rotations
    repeat: $rotations
    steps:
      - name: delete
        salt-key: [--delete, sim-00001]
      - wait: {event: key, where: {rotate_aes_key: true}, since: delete}
      - name: back
        salt: {tgt: '*', fun: test.ping, timeout: 5s}
        until: {minion: true, sim-00001: true}

checks:
  - name: sign-ins-do-not-collide
    log-lacks: {node: minion, text: "no attribute '_creds'"}
  - name: answers-after-each
    progress: {step: back}
