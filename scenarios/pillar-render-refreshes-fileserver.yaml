format: 1
name: pillar-render-refreshes-fileserver
summary: Rendering a pillar that calls a cp function fetches the gitfs remotes
tags: [history, cache]
# 3006.7 has the fix, but there a cp function in a pillar fails outright; 3006.8 is the first to pass.
upstream: {issue: 65990, affected: [3006.6], fixed: 3006.7, fails: rendering-fetches-nothing}

nodes:
  master:
    config:
      worker_threads: 3
      fileserver_backend: [gitfs]
      gitfs_remotes: ['@URL(git)@']
      gitfs_update_interval: 3600
  git:
    files: {motd: {text: old}}
  fleet: {virtual: 2}

files:
  pillar/top.sls: {yaml: {base: {'*': [motd]}}}
  pillar/motd.sls: {text: "motd: {{ salt['cp.get_file_str']('salt://motd') }}\n"}

steps:
  - name: first-fetch
    salt: &render {tgt: '*', fun: pillar.items, timeout: 60s}
    until: {'*': {motd: old}}
  # Only a fetch can bring this commit, and the next one is due in an hour.
  - name: commit
    node: git
    commit: {files: {motd: {text: new}}}
  - name: renders
    repeat: 3
    salt: *render
  - name: update
    salt-run: {fun: fileserver.update}
  - name: updated
    salt: *render

checks:
  - name: remote-is-served
    progress: {step: first-fetch}
  - name: rendering-fetches-nothing
    all-return: {step: renders, value: {motd: old}}
  - name: a-fetch-would-show
    all-return: {step: updated, value: {motd: new}}
