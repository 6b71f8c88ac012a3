format: 1
name: parallel-requisite-blocks-the-rest
summary: A parallel state that waits for its requisite holds up the states after it
tags: [history, states]
upstream: {issue: 59959, affected: [3006.16, 3007.14], fixed: '3008.0', fails: free-state-goes-ahead}

nodes:
  master: {config: {worker_threads: 3}}
  minion: {}

files:
  salt/three.sls:
    yaml:
      slow: {cmd.run: [{name: saltsim-hold slow}, {parallel: true}]}
      waiting: {cmd.run: [{name: 'true'}, {parallel: true}, {require: [slow]}]}
      free: {cmd.run: [{name: saltsim-tally free}, {parallel: true}]}

steps:
  - parallel:
      - name: apply
        salt: {tgt: minion, fun: state.apply, arg: [three], timeout: 120s}
      - steps:
          - wait: {gate: slow}
          - {name: free, wait: {gate: free}}
          - release: slow

checks:
  - name: free-state-goes-ahead
    progress: {step: free}
  - name: requisite-is-kept
    order: [{state: slow, in: apply}, {state: waiting, in: apply}]
