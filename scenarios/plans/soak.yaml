format: 1
name: soak
summary: The steady load for hours, judged on the growth of each process
params:
  minions: 200
  duration: 4h
  profile: default
  master: {}
  minion: {}
nodes:
  master: {config: $master}
  fleet: {virtual: $minions, profile: $profile, config: $minion}
steps:
  - name: soak
    load:
      duration: $duration
      operations:
        - {name: ping, job: {fun: test.ping}, rate: 1/m}
        - {name: highstate, minion: highstate, rate-per-minion: 2/h, timeout: 2m}
        - {name: event, minion: event, rate-per-minion: 1/m}
        - {name: mine, minion: mine, rate-per-minion: 6/h}
        - {name: pillar, minion: pillar, rate-per-minion: 2/h}
checks:
  - threshold: master.memory-growth < 50MB/h
  - threshold: master.descriptor-growth < 30/h
