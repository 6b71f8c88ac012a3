format: 1
name: soak
summary: The steady load for hours, judged on the growth of each process
params:
  minions: 200
  duration: 4h
  profile: default
  master: {}
nodes:
  master: {config: $master}
  fleet: {virtual: $minions, profile: $profile}
steps:
  - name: soak
    load:
      duration: $duration
      operations:
        - {name: ping, job: {fun: test.ping}, rate: 1/m}
        - {name: highstate, job: {fun: state.apply, minions: 1}, rate-per-minion: 2/h, timeout: 2m}
        - {name: event, minion: event, rate-per-minion: 1/m}
        - {name: mine, minion: mine, rate-per-minion: 6/h}
        - {name: pillar, minion: pillar, rate-per-minion: 2/h}
checks:
  - threshold: master.memory-growth < 50MB/h
  - threshold: master.descriptor-growth < 30/h
