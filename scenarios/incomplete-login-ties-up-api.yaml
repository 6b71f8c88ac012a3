format: 1
name: incomplete-login-ties-up-api
summary: A login without a password holds one of salt-api's threads for minutes
tags: [history, api]
upstream: {issue: 62188, affected: [3006.16, 3007.8, 3008.2], fixed: 55584fa961, fails: login-is-answered}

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
