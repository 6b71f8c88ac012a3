format: 1
name: faults
summary: Every fault takes effect, and the site recovers from it
nodes:
  master: {config: {gather_job_timeout: 1}}
  minion: {config: {recon_default: 50, recon_max: 50, random_reauth_delay: 0}}
  fleet: {virtual: 4}
steps:
  - name: slow
    faults: {latency: {delay: 20ms, jitter: 5ms}, bandwidth: {rate: 1MB}}
    salt: &ping {tgt: '*', fun: test.ping}
  - name: cut
    faults: {partition: {nodes: [minion]}, offline: {share: 0.25}, stalled-readers: {count: 4}}
    salt: &quickly {tgt: '*', fun: test.ping, timeout: 1s}
  - {name: paused, faults: {pause: [minion]}, node: minion, shell: 'cat /proc/[0-9]*/stat 2>/dev/null | grep -c "(salt-minion) T"'}
  - {faults: {limits: {node: minion, open-files: 300}}, name: limited, salt: {tgt: minion, fun: cmd.run, arg: [ulimit -n], kwarg: {python_shell: true}}}
  - {faults: {black-hole: {nodes: [minion]}, reset: {nodes: [fleet]}}, idle: 10ms}
  - {faults: {refuse: {}}, idle: 10ms}
  - {name: mended, until: &all {'*': true}, salt: *quickly}
  - {faults: {vanish: {nodes: [minion]}}, idle: 10ms}
  - {faults: {kill: [master]}, idle: 10ms}
  - {name: back, until: *all, salt: *quickly}
  - {name: last, salt: *ping}
checks:
  - all-return: {step: slow, value: true}
  - result: {step: cut, avoids: {minion: true}}
  - result: {step: paused, at-least: 1}
  - result: {step: limited, equals: {minion: '300'}}
  - all-return: {step: last, value: true}
