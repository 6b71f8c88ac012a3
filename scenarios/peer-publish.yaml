format: 1
name: peer-publish
summary: A job published by a minion loses one return in every worker_threads
tags: [core]
upstream: {issue: 4402, affected: [0.14.0, 0.15.0, 0.15.3], fixed: 0.16.0, fails: peer-sees-all}

# The timeout is generous so that a slow master does not look like a lossy one. A sound peer call ends sooner.
# Much more, and an affected salt-call gives up after its own 60 s with no answers at all.
params: {minions: 2000, workers: 3, timeout: 30}

nodes:
  master:
    config:
      worker_threads: $workers
      peer: {'.*': [network.ip_addrs]}
  peer-1: {role: minion}
  peer-2: {role: minion}
  fleet: {virtual: $minions}

steps:
  - name: direct
    salt: {tgt: '*', fun: network.ip_addrs, timeout: 60s}
  - name: one-peer
    salt-call: &publish {node: peer-1, fun: publish.publish, arg: ['*', network.ip_addrs], kwarg: {timeout: $timeout}}
  - name: several-peers
    parallel:
      - salt-call: *publish
      - salt-call: {<<: *publish, node: peer-2}
  - name: one-peer-cached
    look-up: one-peer
  - name: several-peers-cached
    look-up: several-peers

checks:
  - name: direct-reaches-all
    all-return: {step: direct}
  - name: peer-sees-all
    same-result: {step: one-peer, as: direct}
  - name: concurrent-peers-see-all
    same-result: {step: several-peers, as: direct}
  - name: cache-holds-all
    same-result: {step: one-peer-cached, as: direct}
  - name: cache-holds-all-concurrent
    same-result: {step: several-peers-cached, as: direct}

defects:
  - name: peer-publish
    fails: peer-sees-all
    set: &brief {timeout: 6}
    controls: &controls
      - name: more workers than minions
        set: {minions: 4, workers: 200}
  - name: peer-publish-cache-recheck
    fails: peer-sees-all
    set: *brief
    controls: *controls
