format: 1
name: key-rotation
summary: A deleted key makes the master rotate its AES key, and the whole fleet signs in again
params:
  minions: 200
  duration: 30s
  profile: default
  # Salt looks for a request to rotate once per loop_interval, a minute by default.
  master: {loop_interval: 1}
  minion: {}
nodes:
  master:
    config: $master
    files:
      master/pki/minions/retired: {text: the key of a machine that is gone}
  fleet: {virtual: $minions, profile: $profile, config: $minion}
steps:
  - name: before
    load:
      duration: 1s
      operations:
        - {name: ping, job: {fun: test.ping}}
  - parallel:
      - {name: delete-a-key, salt-key: [--delete, retired]}
      - {name: rotation, wait: {event: key, since: before}}
  # Nobody tells the minions. They find out together, from the first job that they cannot read.
  - name: after
    load:
      duration: $duration
      operations:
        - {name: ping, job: {fun: test.ping}, rate: 1/10s, timeout: 1m}
checks:
  - threshold: 'after:auth.per-minion >= 1'
  # A minion sends its sign-in again after 5 s, and drops the job after the seventh.
  - threshold: 'after:auth.failed < 10%'
  - threshold: 'after:ping.max < 35s'
