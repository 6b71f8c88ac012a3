format: 1
name: presigned-master-key-refused
summary: With master_use_pubkey_signature, minions refuse the signature that salt-key made
tags: [history, auth]
upstream: {issue: 66259, affected: [3008.2], fixed: 58bf18137f, fails: minion-signs-in}

nodes:
  master:
    config: {worker_threads: 3, master_sign_pubkey: true}
  minion: {start: false, config: {verify_master_pubkey_sign: true, always_verify_signature: true}}

steps:
  - salt-key: [--gen-signature]
  - {restart: master, config: {master_use_pubkey_signature: true}}
  - {name: start, start: minion, may-fail: true}

checks:
  - name: minion-signs-in
    result: {step: start, matches: {serves: true}}
