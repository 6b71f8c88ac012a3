format: 1
name: signed-returns-are-dropped
summary: With minion_sign_messages the master drops every return
tags: [history, auth]
upstream: {issue: 68181, affected: [3006.25], fixed: 3006.26, fails: signed-return-arrives}

nodes:
  master:
    config:
      worker_threads: 1
      gather_job_timeout: 2
      require_minion_sign_messages: true
      drop_messages_signature_fail: true
      # Salt's master has no default for this.
      signing_algorithm: PKCS1v15-SHA1
  minion: {config: {minion_sign_messages: true}}

steps:
  - name: ping
    salt: {tgt: minion, fun: test.ping, timeout: 5s}
    until: {minion: true}
    repeat: 2

checks:
  - name: signed-return-arrives
    progress: {step: ping}
