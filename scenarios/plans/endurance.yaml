format: 1
name: endurance
summary: Half an hour of steady load leaves master, minion and API as they were
params: {minions: 5000, duration: 30m, rounds: 330}
nodes:
  master: {}
  api: {}
  minion: {}
  fleet: {virtual: $minions}
steps:
  - parallel:
      - name: soak
        load:
          duration: $duration
          operations:
            - {name: ping, job: {fun: test.ping}, rate: 1/m}
            - {name: highstate, job: {fun: state.apply, minions: 1}, rate-per-minion: 2/h, timeout: 2m}
            - {name: event, minion: event, rate-per-minion: 1/m}
            - {name: mine, minion: mine, rate-per-minion: 6/h}
            - {name: pillar, minion: pillar, rate-per-minion: 2/h}
      # Meanwhile the real minion and the API get work, from when the fleet is in and caches are warm.
      - name: rounds
        after: 3m
        repeat: $rounds
        every: 5s
        steps:
          - api: {client: local, tgt: minion, fun: cmd.run, arg: ['true']}
          - api: {client: local, tgt: minion, fun: state.single, arg: [test.nop, nothing]}
          - api: {client: local_async, tgt: minion, fun: saltutil.refresh_pillar}
checks:
  - {name: master-descriptors, no-growth: {node: master, of: descriptors, per: rounds, limit: 0.05}}
  - {name: master-goroutines, no-growth: {node: master, of: goroutines, per: rounds, limit: 0.1}}
  - {name: master-memory, no-growth: {node: master, of: memory, per: rounds, limit: 100KB}}
  - {name: api-descriptors, no-growth: {node: api, of: descriptors, per: rounds, limit: 0.05}}
  - {name: api-goroutines, no-growth: {node: api, of: goroutines, per: rounds, limit: 0.1}}
  - {name: api-memory, no-growth: {node: api, of: memory, per: rounds, limit: 20KB}}
  - {name: minion-descriptors, no-growth: {node: minion, of: descriptors, per: rounds, limit: 0.05}}
  - {name: minion-goroutines, no-growth: {node: minion, of: goroutines, per: rounds, limit: 0.1}}
  - {name: minion-memory, no-growth: {node: minion, of: memory, per: rounds, limit: 20KB}}
