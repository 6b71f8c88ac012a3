format: 1
name: retried
summary: Jobs that end during a short outage still return, from real and virtual minions
nodes: {master: {}, minion: {}, fleet: {virtual: 2}}
steps:
  - salt: {tgt: '*', fun: test.sleep, arg: [2], async: true}
  - {after: 1s, faults: {reset: {}}, idle: 6s}
