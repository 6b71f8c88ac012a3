format: 1
name: sibling-jobs-cross-replies
summary: Of the jobs that the scheduler starts together, one gets the master's reply to another
tags: [history, auth]
upstream: {issue: 69753, affected: [3006.27, 3008.2], fixed: 524269c323, fails: each-gets-its-own-reply}

params: {runs: 12}
patience: 30s

nodes:
  master: {config: {worker_threads: 4}}
  minion:
    config:
      request_channel_timeout: 15
      mine_functions: {pillar.items: []}
      schedule:
        highstate: {function: state.apply, seconds: 4}
        mine: {function: mine.update, seconds: 4}
        pillar: {function: pillar.items, seconds: 4}

files:
  # A reply can only go astray while its request is at the master, so the pillar takes a while.
  pillar/top.sls: {yaml: {base: {'*': [slow]}}}
  pillar/slow.sls: {text: "slept: {{ salt['test.sleep'](1) }}\n"}
  salt/top.sls: {yaml: {base: {'*': [idle]}}}
  salt/idle.sls: {yaml: {nothing: {test.nop: []}}}

steps:
  - name: ticks
    wait: {event: salt/job/*/ret/minion, count: $runs}

checks:
  - name: each-gets-its-own-reply
    log-lacks: {node: minion, text: '(?i)nonce'}
  - name: jobs-keep-running
    progress: {step: ticks}
  - name: no-run-fails
    events: {tag: salt/job/*/ret/minion, where: {success: false}, at-most: 0}
