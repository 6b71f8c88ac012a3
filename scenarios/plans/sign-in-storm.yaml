format: 1
name: sign-in-storm
summary: The whole fleet starts within a few seconds, as after a power cut
params:
  minions: 500
  duration: 10s
  profile: default
  master: {}
  minion: {}
nodes:
  master: {config: $master}
  fleet: {virtual: $minions, profile: $profile, config: $minion}
steps:
  - name: storm
    load:
      sign-in: {over: $duration, afresh: true}
      duration: 1s
      operations:
        - {name: ping, job: {fun: test.ping}}
checks:
  # A minion sends its sign-in again after 5 s, which feeds the storm.
  - threshold: auth.failed < 10%
  - threshold: sign-in.max < 1m
