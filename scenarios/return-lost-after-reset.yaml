# When the publish connection breaks, Minion.handle_event in salt/minion.py closes req_channel and sets it to None until it
# has signed in again. A return that reaches the main process meanwhile is sent on None. Only a timeout is caught there, so
# the return is not tried again and the job's process waits for an answer that never comes.
format: 1
name: return-lost-after-reset
summary: A job that ends during a 6 s connection reset never returns, though Salt should try three times
tags: [found]
upstream: {affected: [3008.2], fails: return-is-sent-again}

nodes:
  master: {config: {worker_threads: 3}}
  minion: {config: {return_retry_timer: 5, return_retry_timer_max: 5, recon_default: 100, recon_max: 500}}

steps:
  - {name: job, salt: {tgt: minion, fun: test.sleep, arg: [4], async: true}}
  - {after: 2s, faults: {reset: {}}, idle: 6s}
  - {name: back, salt: {tgt: minion, fun: test.ping, timeout: 2s}, until: {minion: true}}

checks:
  - progress: {step: back}
  - name: return-is-sent-again
    events: {tag: salt/job/*/ret/minion, where: {fun: test.sleep}, at-least: 1}
