format: 1
name: runner-mine-get-empty-with-allow-tgt
summary: The mine runner shows nothing for a function that has allow_tgt
tags: [history, mine]
upstream: {issue: 68188, affected: [3006.16, 3007.8], fixed: '3007.10', fails: runner-sees-the-value}

nodes:
  master:
    config: {worker_threads: 2}
    # The master takes its own id from this, as one does whose machine has that minion.
    files: {master/etc/salt/minion_id: {text: minion}}
  minion:
    config:
      mine_functions:
        colour: [{mine_function: test.echo}, teal, {allow_tgt: '*'}]

steps:
  - salt: {tgt: minion, fun: mine.update, timeout: 60s}
  - name: from-minion
    salt: {tgt: minion, fun: mine.get, arg: ['*', colour], timeout: 60s}
    until: {minion: {minion: teal}}
  - name: from-runner
    salt-run: {fun: mine.get, arg: ['*', colour]}

checks:
  - name: minion-sees-the-value
    progress: {step: from-minion}
  - name: runner-sees-the-value
    result: {step: from-runner, equals: {minion: teal}}
