format: 1
name: fleet-wide-mine-get-grows-workers
summary: The master's workers grow with each state run whose template reads the whole fleet's mine
tags: [unproven, mine]
upstream:
  issue: 31454
  fails: mine-reads-leave-no-memory
  tried: There is no verdict from 3006.16, and no Python 2 release, as in the report, was tried.

params: {minions: 66, rounds: 20}

nodes:
  master: {config: {worker_threads: 3}}
  minion: {}
  fleet: {virtual: $minions}

files:
  salt/hosts.sls:
    text: |
      peers-{{ salt['mine.get']('*', 'grains.items') | length }}: test.nop

steps:
  - name: fill
    salt: {tgt: sim-*, fun: mine.send, arg: [grains.items], timeout: 60s}
  - name: warm-up
    salt: &apply {tgt: minion, fun: state.apply, arg: [hosts], timeout: 60s}
    repeat: 6
  - name: rounds
    salt: *apply
    repeat: $rounds

checks:
  - name: mine-reads-leave-no-memory
    no-growth: {node: master, of: memory, per: rounds, limit: 512KB}
  - name: template-saw-the-mine
    result: {step: rounds, avoids: {minion: {'*': {name: peers-0}}}}
