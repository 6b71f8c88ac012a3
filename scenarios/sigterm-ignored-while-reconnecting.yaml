# A minion that loses its master closes its publish channel, and PublishClient.close in salt/transport/tcp.py drops its
# message_client. On SIGTERM, Minion.destroy_async calls on_recv on that channel. The AttributeError ends the shutdown half way.
format: 1
name: sigterm-ignored-while-reconnecting
summary: A TCP minion that cannot reach its master does not end on SIGTERM
tags: [found]
upstream: {related: [66715], affected: [3006.27], fails: clean-shutdown}
transports: [tcp]

nodes:
  master: {config: {worker_threads: 3}}
  minion: {}

steps:
  - {name: before, salt: {tgt: minion, fun: test.ping}}
  - {faults: {refuse: {}}, steps: [{idle: 2s}, {stop: minion}]}

checks:
  - all-return: {step: before, value: true}
