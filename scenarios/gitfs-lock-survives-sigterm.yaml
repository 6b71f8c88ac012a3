format: 1
name: gitfs-lock-survives-sigterm
summary: A gitfs fetch that SIGTERM cuts short leaves its lock, and the remote is never fetched again
tags: [history, gitfs]
upstream: {issue: 65816, related: [65086], affected: [3006.8, 3007.1], fixed: 3006.9, also-fixed: [3007.2], fails: commit-is-served}

nodes:
  master:
    config: {worker_threads: 1, fileserver_backend: [gitfs], gitfs_remotes: ['@URL(git)@'], gitfs_update_interval: 1}
  git:
    files: {old: {text: ''}}

steps:
  - name: first
    salt-run: &list {fun: fileserver.file_list}
    until: old
  - faults: {degrade: {node: git, delay: 5m}}
    steps:
      - idle: 3s
      - stop: master
  - start: master
  - {node: git, commit: {files: {new: {text: ''}}}}
  - name: later
    salt-run: *list
    until: new
    repeat: 12

checks:
  - name: remote-is-served
    progress: {step: first}
  - name: commit-is-served
    progress: {step: later}
