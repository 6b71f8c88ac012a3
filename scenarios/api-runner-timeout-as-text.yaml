format: 1
name: api-runner-timeout-as-text
summary: A runner request whose timeout comes in a form gets a server error
tags: [history, api]
upstream: {issue: 68653, affected: [3006.16, 3006.25], fixed: 3006.26, fails: runner-answers}

nodes:
  master: {config: {worker_threads: 1}}
  api: {}

steps:
  - name: call
    http: {path: /, form: {client: runner, fun: test.arg, timeout: 90}}

checks:
  - name: runner-answers
    result: {step: call, status: 200}
