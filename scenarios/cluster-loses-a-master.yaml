format: 1
name: cluster-loses-a-master
summary: One of a cluster's three masters is killed under load, and no acknowledged return is lost
tags: [cluster]
params: {minions: 30, returns: 1500}
# Over ZeroMQ a request to the killed master waits out its minute, which the patience allows for.
transports: [tcp]
patience: 90s

nodes:
  master: {config: &small {worker_threads: 3}}
  second: {role: master, cluster: true, config: *small}
  third: {role: master, cluster: true, config: *small}
  fleet: {virtual: $minions}

steps:
  - name: under-load
    parallel:
      # Each return is a job of its own, and the step ends when all are acknowledged.
      - name: flood
        flood: {returns: $returns, senders: 12}
      - steps:
          - wait: {event: salt/job/*/ret/*, where: {fun: state.sls}, count: 100, since: flood}
          - kill: second
  # saltgo keeps returns in files of its own until it is asked for Salt's layout. Salt has no such runner.
  - {salt-run: {fun: jobs.export}, may-fail: true}
  - name: stored
    measure: {of: files, folder: master/cache/jobs/*/*/sim-*/return.p}
  - name: after
    node: third
    salt: &ping {tgt: '*', fun: test.ping, timeout: 20s}
    until: {'*': true}
  - start: second
  - name: back
    node: second
    salt: *ping
    until: {'*': true}

checks:
  - name: every-acknowledged-return-is-stored
    result: {step: stored, equals: $returns}
  - all-return: {step: after, value: true}
  - all-return: {step: back, value: true}
