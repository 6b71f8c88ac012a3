format: 1
name: sign-in-storm
summary: The whole fleet starts within a few seconds, as after a power cut
params:
  minions: 500
  duration: 10s
  profile: default
  master: {}
nodes:
  master: {config: $master}
  fleet: {virtual: $minions, profile: $profile}
steps:
  - name: storm
    load:
      sign-in: {over: $duration, afresh: true}
      duration: 1s
      operations:
        - {name: ping, job: {fun: test.ping}}
checks:
  # A real minion gives up on a request after a minute and sends it again, which feeds the storm.
  - threshold: sign-in.p99 < 1m
