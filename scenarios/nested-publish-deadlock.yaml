format: 1
name: nested-publish-deadlock
summary: The master wedges under job returns that fire events, and behind an event listener that never reads
tags: [core]
# On a real Salt the wedge of 69986 has only ever come with a listener that does not read, which is 69988.
upstream: {issue: 69988, related: [69986], affected: [3008.x of 2026-08-05]}

params: {minions: 2000, returns: 2000, failing: 20, stalled: 1}
transports: [tcp]

nodes:
  master:
    config:
      worker_threads: 3
      # Handling a failed state's return fires this event, and the reaction publishes a job.
      reactor:
        - salt/job/*/sub/*/error/*: [salt://reactor/ping.sls]
  fleet: {virtual: $minions}

files:
  salt/reactor/ping.sls:
    yaml:
      ping: {local.test.ping: [{tgt: sim-00001}]}

steps:
  - name: flood
    flood: &flood {returns: $returns, size: 4096, failing: $failing}
  - name: reactions
    wait: {event: salt/job/*/new, count: $failing, since: flood}
  - name: stalled-flood
    faults: {stalled-listeners: $stalled}
    flood: *flood
  - name: ping
    salt: {tgt: '*', fun: test.ping, timeout: 60s}

checks:
  - name: returns-keep-flowing
    progress: {step: flood}
  - name: reactions-published
    progress: {step: reactions}
  - name: returns-leak-nothing
    no-fd-leak: {node: master, per: flood}
  - name: event-connections-reused
    few-connects: {during: flood}
  - name: stalled-listener-blocks-nothing
    progress: {step: stalled-flood}
  - name: all-answer
    all-return: {step: ping, value: true}

defects:
  - name: nested-publish-deadlock
    issue: 69986
    fails: returns-keep-flowing
    controls:
      - name: no return publishes a job
        set: {failing: 0}
  - name: nested-publish-stalled-listener
    fails: stalled-listener-blocks-nothing
    controls:
      - name: every listener reads
        set: {stalled: 0}
  # These two are the upstream fixes that made it worse.
  - name: nested-publish-fd-leak
    fails: returns-leak-nothing
  - name: nested-publish-connect-storm
    fails: event-connections-reused
