format: 1
name: steady
summary: Pings, scheduled highstates, events and mine traffic at an even rate
params:
  minions: 200
  duration: 1m
  profile: default
  master: {}
  minion: {}
  pings: 1/10s
  highstates: 2/h
  events: 1/m
  mine: 6/h
nodes:
  master: {config: $master}
  fleet: {virtual: $minions, profile: $profile, config: $minion}
steps:
  - name: steady
    load:
      duration: $duration
      operations:
        - {name: ping, job: {fun: test.ping}, rate: $pings}
        - {name: highstate, minion: highstate, rate-per-minion: $highstates, timeout: 2m}
        - {name: event, minion: event, rate-per-minion: $events}
        - {name: mine, minion: mine, rate-per-minion: $mine}
        - {name: mine-get, minion: mine-get, rate: 1/m}
checks:
  # After 5 s the salt command starts asking minions whether they are still there, which adds to the load.
  - threshold: ping.p99 < 5s
  - threshold: highstate.max < 1m
  - threshold: event.max < 10s
