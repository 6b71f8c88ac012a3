format: 1
name: session-rotation-strands-minions
summary: A minion's returns stop reaching the master once its session key has expired
tags: [history, auth]
upstream: {issue: 68079, affected: [3006.12, 3007.4], fixed: 3006.13, fails: answers-across-rotations}

params: {minions: 5, rotations: 2}

nodes:
  master:
    config:
      worker_threads: 1
      publish_session: 8
      # Salt's maintenance loop would change the AES key too, and with that the minion takes the new session key.
      loop_interval: 3600
  minion: {config: {random_reauth_delay: 1}}
  fleet: {virtual: $minions}

steps:
  - name: rotations
    repeat: $rotations
    steps:
      - idle: 9s
      - salt: {tgt: '*', fun: test.ping, timeout: 30s}

checks:
  - name: answers-across-rotations
    all-return: {step: rotations, value: true}
