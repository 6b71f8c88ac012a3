format: 1
name: api
summary: Jobs and logins through salt-api, waited for and not
params:
  minions: 200
  duration: 1m
  profile: default
  master: {}
  minion: {}
  requests: 2/s
nodes:
  master: {config: $master}
  api: {}
  fleet: {virtual: $minions, profile: $profile, config: $minion}
steps:
  - name: api
    load:
      duration: $duration
      operations:
        - {name: ping, job: {fun: test.ping, minions: 10, client: local}, rate: $requests}
        - {name: async, job: {fun: test.ping, minions: 10, client: local_async}, rate: $requests}
        - {name: login, api: login, rate: 1/5s}
checks:
  - threshold: ping.p99 < 5s
  - threshold: async.p99 < 5s
  - threshold: login.max < 5s
