format: 1
name: highstate-herd
summary: Every minion runs a highstate at the same moment, while someone needs the master
params:
  minions: 200
  duration: 30s
  profile: default
  master: {}
  minion: {}
nodes:
  master: {config: $master}
  fleet: {virtual: $minions, profile: $profile, config: $minion}
steps:
  - name: herd
    load:
      duration: $duration
      operations:
        - {name: highstate, job: {fun: state.apply}, timeout: 10m}
        - {name: ping, job: {fun: test.ping, minions: 1}, rate: 1/s}
checks:
  - threshold: highstate.max < 5m
  - threshold: ping.p95 < 15s
