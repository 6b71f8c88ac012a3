format: 1
name: runner-calls-client
summary: A runner that builds a Caller fails, because signing in borrows the event loop that is already running
tags: [core]
upstream: {issue: 34456, affected: [2016.3.0, 2016.3.1], fixed: 2016.3.2, fails: runner-answers-through-api}

params: {minions: 2000, runner: caller.ping}
# The upstream fix works on ZeroMQ only.
transports: [zeromq, tcp]

nodes:
  master: {config: {worker_threads: 3}}
  api: {}
  minion: {on-master: true}
  fleet: {virtual: $minions}

files:
  runners/caller.py: {fixture: python/runners/caller.py}

steps:
  - name: salt-call
    salt-call: {node: minion, fun: test.ping}
  - name: salt-run
    deadline: 60s
    salt-run: {fun: $runner}
  - name: salt-api
    deadline: 60s
    api: {client: runner, fun: $runner}

# An affected salt-run logs a TypeError and hangs, which proves nothing by itself. Through the API the error is the answer.
checks:
  - name: salt-call-answers
    result: {step: salt-call, equals: true}
  - name: runner-answers
    result: {step: salt-run, equals: true}
  - name: runner-answers-through-api
    result: {step: salt-api, equals: true}

defects:
  - name: runner-calls-client
    fails: runner-answers-through-api
    controls:
      - name: the runner builds no Caller
        set: {runner: caller.plain}
        transport: zeromq
