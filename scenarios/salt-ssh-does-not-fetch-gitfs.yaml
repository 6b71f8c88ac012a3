format: 1
name: salt-ssh-does-not-fetch-gitfs
summary: salt-ssh never fetches its gitfs remotes
tags: [history, ssh]
upstream: {issue: 66148, affected: [3006.25], fixed: 3006.26, fails: commit-is-seen}

nodes:
  master:
    config: {worker_threads: 1, fileserver_backend: [gitfs], gitfs_remotes: ['@URL(git)@']}
  git: {}
  sshd: {}

steps:
  # salt-ssh is made for machines on which no master runs.
  - stop: master
  - {node: git, commit: {files: {new.sls: {yaml: {nothing: test.nop}}}}}
  - name: apply
    salt-ssh: {tgt: sshd, fun: state.apply, arg: [new]}
  - start: master

checks:
  - name: commit-is-seen
    result: {step: apply, matches: {sshd: {'*': {result: true}}}}
