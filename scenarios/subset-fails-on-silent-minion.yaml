format: 1
name: subset-fails-on-silent-minion
summary: A job for a subset fails if one of the targeted minions is silent
tags: [history, api]
upstream: {issue: 68103, affected: [3006.25], fixed: 3006.26, fails: subset-runs}

nodes:
  master: {config: {worker_threads: 1, gather_job_timeout: 1}}
  api: {config: {netapi_enable_clients: [local_subset]}}
  fleet:
    virtual: 2
    profile: {functions: {sys.list_functions: {returns: [test.ping]}}}
  down: {virtual: 1, prefix: down-}

steps:
  # With room for all, the silent one is sure to be considered.
  - name: subset
    faults: {offline: {nodes: [down], share: 1}}
    may-fail: true
    http: {path: /, body: {client: local_subset, tgt: '*', fun: test.ping, timeout: 3, subset: 3}}

checks:
  - name: subset-runs
    result: {step: subset, matches: {return: {'sim-*': true}}}
