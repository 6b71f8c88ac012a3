format: 1
name: event-reader-fails-above-1024-descriptors
summary: A process that holds over 1,024 descriptors cannot read the event bus
tags: [history, events]
upstream: {issue: 68136, affected: [3007.7], fixed: 3007.8, fails: number-does-not-matter}

nodes:
  master: {config: {worker_threads: 1}}
  fleet: {virtual: 1}

files:
  runners/crowded.py: {fixture: python/runners/crowded.py}

steps:
  - name: few
    salt-run: {fun: crowded.ping, arg: ['*', 10]}
  - name: many
    salt-run: {fun: crowded.ping, arg: ['*', 1100]}

checks:
  - name: runner-works
    all-return: {step: few, value: true}
  - name: number-does-not-matter
    result: {step: many, equals: {sim-00001: true}}
