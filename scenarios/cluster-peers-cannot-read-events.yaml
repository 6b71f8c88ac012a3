format: 1
name: cluster-peers-cannot-read-events
summary: The masters of a cluster that have no id of their own cannot read one another's events
tags: [history]
# The fix in 3008.2 is incomplete: a forwarded event's tag still has the longer id, under which no peer has a key.
upstream: {issue: 68462, affected: [3007.14, 3008.1, 3008.2], fails: peer-sees-the-event-once}
transports: [tcp]

# A master with no id takes its host's name and _master. Here the peers know one another by address, so this is that id.
nodes:
  master: {config: {worker_threads: 3, id: '@ADDRESS(master)@_master'}}
  second: {role: master, cluster: true, config: {worker_threads: 3, id: '@ADDRESS(second)@_master'}}

steps:
  - name: send
    salt-run: {fun: event.send, arg: [saltsim/probe, {from: master}]}
  - {name: heard, node: second, wait: {event: saltsim/probe, since: send}}

checks:
  - progress: {step: heard}
  - name: sender-sees-the-event-once
    events: {tag: saltsim/probe, node: master, exactly: 1}
  - name: peer-sees-the-event-once
    events: {tag: saltsim/probe, node: second, exactly: 1}
