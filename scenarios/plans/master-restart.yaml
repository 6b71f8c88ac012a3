format: 1
name: master-restart
summary: The master restarts under load, and the fleet has to find its way back
params:
  minions: 200
  duration: 1m
  profile: default
  master: {}
  minion: {}
waive:
  returns-complete: jobs are lost while minions are away
  operations-ran: requests fail while the master is down
nodes:
  master: {config: $master}
  fleet: {virtual: $minions, profile: $profile, config: $minion}
steps:
  - name: sign-in
    load: {}
  - parallel:
      - {name: restart, restart: master, after: 1s}
      - name: during
        load:
          duration: $duration
          operations:
            - {name: ping, job: {fun: test.ping}, rate: 1/10s, timeout: 15s}
            - {name: event, minion: event, rate-per-minion: 1/m, timeout: 15s}
  - name: after
    load:
      sign-in: {await-reconnects: true}
      duration: 5s
      operations:
        - {name: ping, job: {fun: test.ping}}
        - {name: event, minion: event, rate-per-minion: 1/m}
checks:
  - threshold: reconnect.per-minion >= 1
  - threshold: reconnect.max < 2m
  - threshold: returns.doubled == 0
  - threshold: 'after:returns.missing == 0'
  - threshold: 'after:operations.failed == 0'
