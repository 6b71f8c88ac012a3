format: 1
name: syndic-tree
summary: A job from the top of three levels of masters gets each of 30,000 returns exactly once
tags: [fleet]
params: {minions: 30000}
patience: 1m
nodes:
  master: {config: {syndic_wait: 5}}
  # Three regions of four sites. A site holds up to 9,900 minions under a limit of 20,000 open files.
  north: {role: master}
  north-syndic: {role: syndic, host: north}
  north-1: {role: master}
  north-1-syndic: {role: syndic, host: north-1, masters: [north]}
  north-2: {role: master}
  north-2-syndic: {role: syndic, host: north-2, masters: [north]}
  north-3: {role: master}
  north-3-syndic: {role: syndic, host: north-3, masters: [north]}
  north-4: {role: master}
  north-4-syndic: {role: syndic, host: north-4, masters: [north]}
  south: {role: master}
  south-syndic: {role: syndic, host: south}
  south-1: {role: master}
  south-1-syndic: {role: syndic, host: south-1, masters: [south]}
  south-2: {role: master}
  south-2-syndic: {role: syndic, host: south-2, masters: [south]}
  south-3: {role: master}
  south-3-syndic: {role: syndic, host: south-3, masters: [south]}
  south-4: {role: master}
  south-4-syndic: {role: syndic, host: south-4, masters: [south]}
  west: {role: master}
  west-syndic: {role: syndic, host: west}
  west-1: {role: master}
  west-1-syndic: {role: syndic, host: west-1, masters: [west]}
  west-2: {role: master}
  west-2-syndic: {role: syndic, host: west-2, masters: [west]}
  west-3: {role: master}
  west-3-syndic: {role: syndic, host: west-3, masters: [west]}
  west-4: {role: master}
  west-4-syndic: {role: syndic, host: west-4, masters: [west]}
  fleet:
    virtual: $minions
    # On a small machine a ping of them all takes longer than a minion waits, and resent returns are not the subject here.
    config: {return_retry_timer: 300, return_retry_timer_max: 0, auth_timeout: 60}
    masters: [north-1, north-2, north-3, north-4, south-1, south-2, south-3, south-4, west-1, west-2, west-3, west-4]
steps:
  - name: ping
    repeat: 2
    # '*' would name the syndics too, for whose answers Salt waits out the whole timeout.
    salt: {tgt: 'sim-*', fun: test.ping, timeout: 2m}
    deadline: 15m
checks:
  - all-return: {step: ping, value: true}
  - returns: {step: ping}
