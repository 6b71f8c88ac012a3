format: 1
name: dead-minions-reported-up
summary: manage.status lists stopped minions as up
tags: [history, returns]
upstream: {issue: 69582, affected: [3008.0, 3008.1], fixed: 3008.2, fails: up-is-who-answered}

params: {timeout: 5}

nodes:
  master: {config: {worker_threads: 3}}
  dead: {role: minion}
  fleet: {virtual: 2}

steps:
  - name: stop
    stop: dead
  - name: status
    salt-run: {fun: manage.status, kwarg: {timeout: $timeout, gather_job_timeout: 3}}

checks:
  - name: up-is-who-answered
    result: {step: status, equals: {up: [sim-00001, sim-00002], down: [dead]}}
