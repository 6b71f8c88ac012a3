format: 1
name: incomplete-login-ties-up-api
summary: A login without a password holds one of salt-api's threads for minutes
tags: [history, api]
# The pull request was merged in 2026, but since 3005 the master has replied even when its handler raises.
upstream: {issue: 62188, affected: [3004.2], fixed: 3005.1, fails: login-is-answered}

nodes:
  master: {config: {worker_threads: 3}}
  api: {}

steps:
  - name: wrong-password
    http: {path: /login, token: false, body: {eauth: sharedsecret, username: saltsim, password: wrong}}
  - name: no-password
    deadline: 45s
    http: {path: /login, token: false, body: {eauth: sharedsecret, username: saltsim}}
  - name: afterwards
    api: {client: runner, fun: test.arg, kwarg: {sound: true}}

checks:
  - name: wrong-password-is-refused
    result: {step: wrong-password, status: 401}
  - name: login-is-answered
    finishes: {step: no-password}
  - name: login-is-refused
    result: {step: no-password, status: 401}
  - name: api-still-serves
    result: {step: afterwards, matches: {kwargs: {sound: true}}}
