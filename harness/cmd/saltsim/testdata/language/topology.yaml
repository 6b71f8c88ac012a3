format: 1
name: topology
summary: Syndics, two masters for one minion, and daemons that come and go
nodes:
  master: {config: {syndic_wait: 1}}
  second: {role: master}
  lower: {role: master}
  syndic: {host: lower}
  both: {role: minion, masters: [master, second]}
  late: {role: minion, masters: [second], start: false, reap: false, limits: {open-files: 200}}
  fleet: {virtual: 3, masters: [lower]}
steps:
  - {name: from-the-top, salt: {tgt: '*', fun: test.ping}}
  - start: late
  - {name: from-second, node: second, salt: {tgt: '*', fun: test.ping}}
  - {name: limit, node: second, salt: {tgt: late, fun: cmd.run, arg: [ulimit -Hn], kwarg: {python_shell: true}}}
  - {signal: TERM, node: late, exits: late}
  - start: late
  - kill: late
  - restart: both
  - {name: again, node: second, salt: {tgt: both, fun: test.ping}}
checks:
  - all-return: {step: from-the-top, value: true}
  - returns: {step: from-the-top}
  - all-return: {step: from-second, value: true}
  - result: {step: limit, equals: {late: '200'}}
  - all-return: {step: again, value: true}
  - events: {tag: 'salt/job/*/ret/*', during: from-second, exactly: 0}
