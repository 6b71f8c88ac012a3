format: 1
name: unexpected
summary: Every way in which a step can go wrong, with no check that looks
nodes:
  master: {config: {gather_job_timeout: 1}}
  api: {}
  minion: {}
files:
  salt/bad.sls: {text: "good: test.succeed_without_changes\nculprit: {test.fail_without_changes: [{comment: it is sideways}]}\n"}
  salt/broken.sls: {text: "x: {{ nosuch.variable }}\n"}
  salt/orch.sls: {yaml: {deploy: {salt.state: [{tgt: minion}, {sls: [bad]}]}}}
  salt/lenient.sls: {yaml: {deploy: {salt.state: [{tgt: minion}, {sls: [bad]}, {fail_minions: [minion]}]}}}
steps:
  - {name: streamed, salt: {tgt: minion, fun: state.apply, arg: [bad]}}
  - {name: static, salt: {tgt: minion, fun: test.pnig, static: true}}
  - {name: batched, salt: {tgt: minion, fun: state.apply, arg: [broken], batch: 1}}
  - {name: async, salt: {tgt: minion, fun: cmd.run, arg: ['sh -c "echo late; exit 3"'], async: true}}
  - {name: api, api: {client: local, tgt: minion, fun: test.pong}}
  - {name: api-runner, api: {client: runner_async, fun: state.orchestrate, arg: [nosuch]}}
  - {name: http, http: {path: /nowhere}}
  - {name: call, salt-call: {node: minion, fun: state.apply, arg: [nosuch]}}
  - {name: orch, salt-run: {fun: state.orchestrate, arg: [orch]}}
  - {name: lenient, salt-run: {fun: state.orchestrate, arg: [lenient]}}
  - {name: script, shell: 'echo no luck >&2; exit 7'}
  - {name: nobody, salt: {tgt: nobody, fun: test.ping}}
  - parallel:
      - {name: allowed, may-fail: true, api: {client: local, tgt: minion, fun: test.one}}
      - {name: beside, api: {client: local, tgt: minion, fun: test.two}}
  - {name: other-state, salt: {tgt: minion, fun: state.apply, arg: [bad]}}
  - {name: status-ok, api: {client: local, tgt: minion, fun: test.three}}
checks:
  - result: {step: other-state, matches: {minion: {'*good*': {result: true}}}}
  - result: {step: status-ok, status: 200}
  - all-return: {step: static}
  - states: {step: streamed}
  - states: {step: batched}
