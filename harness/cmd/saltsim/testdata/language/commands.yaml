format: 1
name: commands
summary: Every kind of command, and the checks on results and events
nodes:
  master: {setup: 'mkdir -p srv/salt && echo ready > srv/salt/made-by-setup'}
  api: {}
  minion: {count: 2, files: {etc/minion.d/x.conf: {text: 'grains: {home: "@ROOT@"}'}}}
  fleet: {virtual: 3}
steps:
  - {name: stream, salt: {tgt: '*', fun: test.ping, stream: true}}
  - {name: batch, salt: {tgt: '*', fun: test.ping, batch: 2, stream: true}}
  - {name: async, repeat: 4, concurrency: 2, salt: {tgt: 'sim-*', fun: test.echo, arg: [hi], async: true}}
  - {name: found, look-up: async}
  - {name: home, node: minion-1, shell: 'salt-call --out=json grains.get home | grep -c @ROOT@'}
  - {name: served, salt-call: {node: minion-2, fun: cp.get_file_str, arg: ['salt://made-by-setup']}}
  - {name: keys, salt-key: [--list, accepted]}
  - {name: login, http: {path: /login, token: false, body: {username: nobody}}}
  - {name: third, until: 3, every: 10ms, shell: 'echo >> tries; wc -l < tries'}
  - name: rounds
    repeat: 2
    steps:
      - {name: red, salt-call: {node: minion-1, fun: event.send, arg: [paint, {colour: red}]}}
      - {name: blue, salt-call: {node: minion-1, fun: event.send, arg: [paint, {colour: blue}]}}
  - {name: painted, wait: {event: paint, where: {data: {colour: 'bl*'}}, count: 2, since: rounds}}
checks:
  - all-return: {step: stream, value: true}
  - all-return: {step: batch, value: true}
  - returns: {step: async}
  - all-return: {step: found, from: 'sim-*', value: hi}
  - result: {step: home, at-least: 1}
  - result: {step: served, matches: 'ready*'}
  - result: {step: keys, matches: {minions: sim-00003}}
  - result: {step: login, status: 401}
  - progress: {step: third}
  - progress: {step: painted}
  - events: {tag: paint, during: rounds, where: {data: {colour: red}}, exactly: 2}
  - finishes: {step: rounds}
  - log-lacks: {node: master, text: panic}
