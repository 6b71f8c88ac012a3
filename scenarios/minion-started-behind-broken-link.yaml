format: 1
name: minion-started-behind-broken-link
summary: A minion that starts while its link is down joins once the link is back
tags: [recovery]
nodes:
  master: {}
  minion: {config: {recon_default: 100, recon_max: 500}}
steps:
  - {faults: {refuse: {}}, steps: [{restart: minion}, {idle: 1s}]}
  - {name: back, until: {minion: true}, or-stop: true, salt: {tgt: '*', fun: test.ping, timeout: 2s}}
  - {name: echo, salt: {tgt: '*', fun: test.echo, arg: [here]}}
checks:
  - all-return: {step: echo, value: here}
