format: 1
name: accounts
nodes:
  master: {user: salt, accounts: {guest: [salt]}}
  second: {role: master}
  minion: {user: agent, masters: [master, second]}
steps:
  - {name: who, user: guest, shell: id -Gn}
  - {name: job, salt: {tgt: minion, fun: cmd.run, arg: [id -un]}}
  - {name: other, node: second, salt: {tgt: minion, fun: test.ping}}
  - {name: barred, user: guest, may-fail: true, shell: "touch master/cache/x"}
  - {name: full, faults: {disk: {node: minion, is: full}}, node: minion, may-fail: true, shell: "cp etc/minion minion/cache/x"}
  - {name: locked, faults: {disk: {node: minion, is: read-only}}, node: minion, may-fail: true, shell: "touch minion/cache/y"}
checks:
  - result: {step: who, equals: guest salt}
  - all-return: {step: job, value: agent}
  - events: {tag: salt/job/*/ret/*, nodes: [master, second], each: minion, exactly: 2}
  - log-has: {step: barred, text: Permission denied}
  - log-has: {step: full, text: No space left}
  - log-has: {step: locked, text: Read-only}
  - cost: {step: job, of: memory, at-most: 1GB}
