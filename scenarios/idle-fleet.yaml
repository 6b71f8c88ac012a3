format: 1
name: idle-fleet
summary: A fleet still answers after sitting idle for longer than the master's heartbeat timeout
tags: [fleet]

# A 3008 master drops a subscriber that has not answered its heartbeats for 40 s, which short tests never see.
params: {minions: 1000, idle: 2m}

nodes:
  master: {}
  fleet: {virtual: $minions}

steps:
  - name: first-ping
    salt: &ping {tgt: '*', fun: test.ping, timeout: 60s}
  - name: idle
    idle: $idle
  - name: second-ping
    salt: *ping

checks:
  - name: all-answer
    all-return: {step: first-ping, value: true}
  - name: all-answer-after-idling
    all-return: {step: second-ping, value: true}
