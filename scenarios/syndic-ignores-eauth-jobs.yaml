format: 1
name: syndic-ignores-eauth-jobs
summary: A user with a narrow grant cannot reach a minion behind a syndic
tags: [unproven, syndic]
upstream:
  issue: 62618
  affected: [3005.1]
  fixed: '3006.0'
  fails: granted-job-runs
  tried: On 3005.1 and on the commit before the fix, not even a job of root came back through the syndic, so the control failed.

nodes:
  master: {config: {worker_threads: 2, syndic_wait: 2, gather_job_timeout: 2}}
  api:
    config: &grant
      external_auth: {sharedsecret: {saltsim: [{minion: [test.ping]}]}}
  lower: {role: master, config: {<<: *grant, worker_threads: 2}}
  syndic: {host: lower, masters: [master], start: false}
  minion: {masters: [lower]}

steps:
  - {start: syndic, no-wait: true}
  - name: as-root
    salt: {tgt: minion, fun: test.ping, timeout: 3s}
    deadline: 30s
    repeat: 6
    until: {minion: true}
  - name: granted
    api: {client: local, tgt: minion, fun: test.ping}
    until: {minion: true}
    repeat: 3

checks:
  - name: root-reaches-the-minion
    progress: {step: as-root}
  - name: granted-job-runs
    progress: {step: granted}
