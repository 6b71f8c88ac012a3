format: 1
name: pillar-signature-fails-after-failover
summary: A minion checks one master's pillar against the other master's key
tags: [history, multimaster]
upstream: {issue: 62318, affected: [3006.12, 3007.4], fixed: 3006.13, fails: pillar-from-either-master}

nodes:
  master: &signed {role: master, own-key: true, config: {worker_threads: 1, master_sign_pubkey: true}}
  second: *signed
  minion:
    masters: [master, second]
    config: {verify_master_pubkey_sign: true}

files:
  pillar/top.sls: {yaml: {base: {'*': [site]}}}
  pillar/site.sls: {yaml: {colour: green}}

steps:
  # Salt keeps one master's key on disk, that of the latest sign-in, so one of the two is always wrong.
  - name: fetch
    steps:
      - salt: &fetch {tgt: minion, fun: pillar.items, timeout: 60s}
      - {node: second, salt: *fetch}
  - stop: master
  - name: fetch-from-survivor
    node: second
    salt: *fetch

checks:
  - name: pillar-from-either-master
    result: {step: fetch, matches: &pillar {minion: {colour: green}}}
  - name: pillar-from-the-survivor
    result: {step: fetch-from-survivor, matches: *pillar}
