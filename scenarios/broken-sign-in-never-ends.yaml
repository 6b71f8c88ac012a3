# AsyncAuth._authenticate in salt/crypt.py catches only SaltClientError. The TCP transport raises StreamClosedError for a
# request whose connection breaks, which ends the task and leaves its future pending. authenticate() hands that same future
# to every later caller, so the minion never signs in again.
format: 1
name: broken-sign-in-never-ends
summary: A minion whose sign-in over TCP is cut by a connection reset stays deaf for good
tags: [found]
upstream: {related: [32027], affected: [3006.27, 3008.2], fails: minion-comes-back}
transports: [tcp]

nodes:
  master: {config: {worker_threads: 3, gather_job_timeout: 2}}
  minion: {}

steps:
  # The restart gives the master a new key, so that the minion has to sign in.
  - {faults: {reset: {}}, steps: [{restart: master}, {idle: 4s}]}
  - {name: back, salt: {tgt: minion, fun: test.ping, timeout: 2s}, until: {minion: true}, repeat: 12}

checks:
  - {name: minion-comes-back, progress: {step: back}}
