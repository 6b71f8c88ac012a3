format: 1
name: expected
summary: Every way of saying that a step is to go wrong
nodes:
  master: {config: {gather_job_timeout: 1}}
  api: {}
  minion: {on-master: true}
  fleet: {virtual: 2}
files:
  salt/bad.sls: {text: "good: test.succeed_without_changes\nculprit: test.fail_without_changes\n"}
  salt/orch.sls: {yaml: {deploy: {salt.state: [{tgt: minion}, {sls: [bad]}]}}}
steps:
  - {name: said, may-fail: true, steps: [{salt: {tgt: minion, fun: test.pnig, async: true}}, {shell: exit 1}]}
  - {name: status, salt-call: {node: minion, fun: state.apply, arg: [nosuch]}}
  - {name: http, http: {path: /login, token: false, body: {username: nobody}}}
  - {name: equals, shell: 'echo 0; exit 1'}
  - {name: matches, api: {client: local, tgt: minion, fun: test.pnig}}
  - {name: listed, salt: {tgt: minion, fun: state.apply, arg: [bad]}}
  - {name: orch, salt-run: {fun: state.orchestrate, arg: [orch]}}
  - name: early
    until: {minion: '3'}
    every: 10ms
    salt: {tgt: minion, fun: cmd.shell, arg: ['cd @ROOT@; echo >> tries; wc -l < tries | grep 3']}
  - {name: cut, faults: {offline: {share: 0.5}}, salt: {tgt: 'sim-*', fun: test.ping, batch: 2, timeout: 1s}}
  - {name: cut-api, faults: {offline: {share: 0.5}}, api: {client: local, tgt: 'sim-*', fun: test.ping}}
  - {name: back, salt: {tgt: '*', fun: test.ping}}
  - {name: own-false, api: {client: local, tgt: minion, fun: test.false}}
  - name: values
    salt:
      tgt: minion
      fun: test.arg
      arg: ['1.10', 'no', 'None', 'a #b', '[x]', '', "two\nlines", 7, 1.5, null, ['007', {k: '1'}]]
      kwarg: {version: '1.10', text: "a\nb", number: 8}
checks:
  - result: {step: status, status: 1}
  - result: {step: http, status: 401}
  - result: {step: equals, equals: 0}
  - result: {step: matches, matches: {minion: '*not available*'}}
  - states: {step: listed, except: [culp*], unchanged: true}
  - result: {step: orch, matches: {data: {'*': {'*deploy*': {result: false}}}}}
  - result: {step: cut, matches: &half {sim-00001: Minion did not return*, sim-00002: true}}
  - result: {step: cut-api, matches: *half}
  - all-return: {step: back, value: true}
  - result: {step: own-false, equals: {minion: false}}
  - result:
      step: values
      matches:
        minion:
          args: ['1.10', 'no', 'None', 'a #b', '[[]x]', '', "two\nlines", 7, 1.5, null, ['007', {k: '1'}]]
          kwargs: {version: '1.10', text: "a\nb", number: 8}
