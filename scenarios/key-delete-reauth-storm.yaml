format: 1
name: key-delete-reauth-storm
summary: Deleting one key makes the whole fleet sign in again, which must cost each minion about one sign-in
tags: [unproven, auth]
upstream:
  issue: 25447
  related: [35158]
  affected: [3006.16, 3007.8, 3008.2]
  fails: one-sign-in-per-rotation
  tried: On 3006.16 with 51 minions, three deletions cost a real minion five sign-ins and all recovered; thousands were not tried.

params: {minions: 200, deletions: 3}

nodes:
  master: {config: {worker_threads: 3, loop_interval: 1}}
  minion: {config: {random_reauth_delay: 1}}
  fleet: {virtual: $minions}

steps:
  - name: deletions
    repeat: $deletions
    steps:
      # The master accepts every key, so this minion comes back and can be deleted again.
      - name: delete
        salt-key: [--delete, sim-00001]
      - wait: {event: key, where: {rotate_aes_key: true}, since: delete}
      - name: recover
        salt: {tgt: '*', fun: test.ping, timeout: 30s}
        until: {'*': true, sim-00001: true}

checks:
  - name: one-sign-in-per-rotation
    events: {tag: salt/auth, where: {id: minion}, per: key, during: deletions, at-least: 1, at-most: 2}
  - name: fleet-recovers
    all-return: {step: recover, value: true}
