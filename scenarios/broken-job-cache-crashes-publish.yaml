format: 1
name: broken-job-cache-crashes-publish
summary: With a job cache that cannot be loaded, a publish gives tracebacks in place of the reason
tags: [history, cli]
upstream: {issue: 66457, affected: [3006.27, 3008.2], fixed: a651bc03bf, fails: command-does-not-crash}

nodes:
  master: {config: {worker_threads: 1, master_job_cache: missing}}
  fleet: {virtual: 1}

steps:
  - name: ping
    may-fail: true
    deadline: 30s
    salt: {tgt: '*', fun: test.ping}

checks:
  - name: command-does-not-crash
    log-lacks: {step: ping, text: 'object has no attribute|Some exception handling|Traceback'}
  - name: master-names-the-cause
    log-has: {node: master, text: "returner.*missing"}
