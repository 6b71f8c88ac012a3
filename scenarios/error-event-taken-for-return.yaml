format: 1
name: error-event-taken-for-return
summary: The salt command prints the event about a failed state as if the minion had returned it
tags: [history, returns]
upstream: {issue: 65400, affected: [3006.4], fixed: 3006.5, fails: one-answer-per-minion}

nodes:
  master: {config: {worker_threads: 3}}
  # The command must still be listening, for the second minion, when the first one's error event comes.
  quick: {role: minion, config: {grains: {pause: 0}}}
  slow: {role: minion, config: {grains: {pause: 4}}}

files:
  salt/broken.sls:
    text: |
      pause:
        module.run:
          - name: test.sleep
          - length: {{ grains.pause }}
      broken:
        test.fail_without_changes

steps:
  # The master fires error events for state.sls and state.highstate only.
  - name: apply
    salt: {tgt: '*', fun: state.sls, arg: [broken], timeout: 60s, stream: true}
  - name: error-events
    wait: {event: salt/job/*/sub/*/error/*, count: 2, since: apply}

checks:
  - name: errors-announced
    progress: {step: error-events}
  - name: one-answer-per-minion
    all-return: {step: apply}
  - name: answers-are-state-results
    result: {step: apply, matches: {'*': {'test_*': {result: false}}}}
