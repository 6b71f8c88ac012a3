format: 1
name: api-fd-leak
summary: On a master of masters, salt-api keeps descriptors after each fire-and-forget job
tags: [core]
upstream: {issue: 40245, affected: [2015.8.12, 2017.7.5], fixed: 2017.7.6, fails: async-jobs-leak-nothing}

params: {minions: 2000, requests: 60, order_masters: true}

nodes:
  master:
    # order_masters is the trigger, though the report does not name it. No syndic has to exist.
    config: {worker_threads: 3, order_masters: $order_masters, syndic_wait: 0}
  api: {}
  fleet: {virtual: $minions}

steps:
  - name: warm-up
    repeat: 3
    api: &async {client: local_async, tgt: sim-00001, fun: test.ping}
  - name: whole-fleet
    api: {client: local, tgt: '*', fun: test.ping}
  - name: async-jobs
    repeat: $requests
    api: *async
  - name: waiting-jobs
    repeat: $requests
    api: {<<: *async, client: local}

checks:
  - name: fleet-answers
    all-return: {step: whole-fleet, value: true}
  - name: async-jobs-published
    result: {step: async-jobs, has: jid}
  - name: async-jobs-leak-nothing
    no-fd-leak: {node: api, per: async-jobs}
  - name: waiting-jobs-answered
    result: {step: waiting-jobs, equals: {sim-00001: true}}
  - name: waiting-jobs-leak-nothing
    no-fd-leak: {node: api, per: waiting-jobs}

defects:
  - name: api-fd-leak
    fails: async-jobs-leak-nothing
    controls:
      - name: no order_masters
        set: {order_masters: false}
