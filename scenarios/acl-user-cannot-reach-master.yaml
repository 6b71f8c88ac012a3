format: 1
name: acl-user-cannot-reach-master
summary: A user in publisher_acl cannot publish through a master that does not run as root
tags: [history, access]
upstream: {issue: 65317, affected: [3006.25, 3008.1], fixed: 3006.26, fails: listed-user-publishes}

nodes:
  master:
    user: salt
    accounts: {operator: []}
    config: {worker_threads: 1, publisher_acl: {operator: [test.ping]}}
  fleet: {virtual: 1}

steps:
  - name: ping
    user: operator
    salt: {tgt: '*', fun: test.ping, async: true, flags: [--log-file=/dev/null]}

checks:
  - name: listed-user-publishes
    result: {step: ping, has: jid}
