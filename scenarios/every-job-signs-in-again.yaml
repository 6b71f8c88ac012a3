format: 1
name: every-job-signs-in-again
summary: A minion that spawns its jobs signs in again for each of them
tags: [history, auth]
upstream: {issue: 64914, affected: [3006.2], fixed: 3006.3, fails: jobs-need-no-sign-in}

nodes:
  master: {config: {worker_threads: 1}}
  minion:
    config: {grains_dirs: ['@ROOT@/grains']}
    files:
      grains/spawning.py: {fixture: python/grains/spawning.py}

steps:
  - name: jobs
    repeat: 3
    salt: {tgt: minion, fun: cp.list_master, timeout: 60s}

checks:
  - all-return: {step: jobs}
  - name: jobs-need-no-sign-in
    events: {tag: salt/auth, during: jobs, exactly: 0}
