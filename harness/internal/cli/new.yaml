# yaml-language-server: $schema=scenario.schema.json
#
# This passes as it is. Change it until one check fails on the Salt that has the bug, and passes on the one that has not:
#   saltsim run THIS_FILE --target AFFECTED --target FIXED
format: 1
name: @NAME@
summary: Say in a sentence what goes wrong
# The Salt issue, and the check whose failure is the bug. `saltsim repro` looks at that check alone.
# upstream: {issue: 12345, affected: [3006.9], fixed: 3006.10, fails: everyone-answers}

# A value that is exactly $name stands for a parameter. --set jobs=100 and --minions 500 change them.
params: {minions: 20, jobs: 10}

nodes:
  master:
    config: {worker_threads: 3}   # Salt's own options
  minion: {}                      # a real salt-minion, whose id is this key
  fleet: {virtual: $minions}      # sim-00001 and so on: real protocol, simulated work
  # api: {}                       # salt-api

# Files for the master: salt/ is its file root and pillar/ its pillar root.
files:
  pillar/top.sls: {yaml: {base: {'*': [site]}}}
  pillar/site.sls: {yaml: {greeting: hello}}

# Steps run in turn.
steps:
  - name: ping
    repeat: $jobs
    salt: {tgt: '*', fun: test.ping}
  - name: read-pillar
    salt-call: {node: minion, fun: pillar.get, arg: [greeting]}

# Checks judge the record afterwards. Crashes, lost returns, spins and leftover processes are always checked.
checks:
  - name: everyone-answers
    all-return: {step: ping, value: true}
  - name: master-leaks-nothing
    no-fd-leak: {node: master, per: ping}
  - name: pillar-arrives
    result: {step: read-pillar, equals: hello}
