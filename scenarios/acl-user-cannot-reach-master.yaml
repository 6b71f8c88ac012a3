format: 1
name: acl-user-cannot-reach-master
summary: A user in publisher_acl cannot publish through a master that does not run as root
tags: [history, access]
# 3006.26 lets others pass through the master's folders, but the command also wants to read them, and so finds no key.
upstream: {issue: 65317, affected: [3006.25, 3006.26, 3008.1], fails: listed-user-publishes}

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
