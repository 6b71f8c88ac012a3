format: 1
name: cli-churn-grows-request-router
summary: The master keeps a descriptor for each salt command that has come and gone
tags: [unproven, leak]
upstream:
  issue: 69847
  affected: [3008.2]
  fixed: caf7757572
  fails: gone-clients-cost-nothing
  tried: >-
    On 3008.2 with libzmq 4.3.4, 16 commands against 3 workers and 20 against 10 left the master's descriptors unchanged.
    The memory half of the report took hours of stress upstream, and was not tried at that length.

params: {minions: 5, commands: 20}

nodes:
  master: {config: {worker_threads: 10}}
  fleet: {virtual: $minions}

steps:
  # Salt's workers open their own connections on first use.
  - name: warm-up
    repeat: 10
    salt: &ping {tgt: '*', fun: test.ping, timeout: 60s}
  - name: commands
    repeat: $commands
    salt: *ping

checks:
  - name: all-answer
    all-return: {step: commands, value: true}
  - name: gone-clients-cost-nothing
    no-fd-leak: {node: master, per: commands}
