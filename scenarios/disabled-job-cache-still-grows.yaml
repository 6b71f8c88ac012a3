format: 1
name: disabled-job-cache-still-grows
summary: With the job cache off and no retention, each job still leaves files for good
tags: [history, cache]
upstream: {issue: 29286, related: [37634], affected: [2015.5.4, 2015.8.12, 3006.16, 3007.8, 3008.2], fails: jobs-leave-no-files}

params: {minions: 2, jobs: 8}

nodes:
  master:
    # Presence events count the rounds of maintenance.
    config: {worker_threads: 3, job_cache: false, keep_jobs_seconds: 0, loop_interval: 1, presence_events: true}
  fleet: {virtual: $minions}

steps:
  - name: jobs
    repeat: $jobs
    salt: {tgt: '*', fun: test.ping, timeout: 60s}
  - name: maintenance
    wait: {event: salt/presence/present, count: 10}
  - name: count
    measure: {of: files, folder: master/cache/jobs/*/*/*}

checks:
  - name: all-answer
    all-return: {step: jobs, value: true}
  - name: maintenance-ran
    progress: {step: maintenance}
  - name: jobs-leave-no-files
    result: {step: count, at-most: 0}
