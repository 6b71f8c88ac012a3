format: 1
name: upgrade
summary: Going to the second target and back under traffic, master first, loses no key, job or return
tags: [rehearsal]
params: {minions: 20}
nodes:
  master: {}
  # Short pauses, so that a minion is back soon after its master is.
  real-1: &real {role: minion, config: &quick {recon_default: 100, recon_max: 500, acceptance_wait_time: 1}}
  real-2: *real
  fleet: {virtual: $minions, config: *quick}
steps:
  - {name: keys, salt-key: &keys [--list, accepted]}
  - {name: first-job, salt: &job {tgt: '*', fun: test.echo, arg: [kept]}}

  # From here on the master accepts no new key, so a minion stays out if its key or the master's is lost.
  - parallel:
      - {restart: master, target: second, config: {auto_accept: false}}
      - &traffic {repeat: 3, every: 1s, may-fail: true, deadline: 2m, salt: {tgt: '*', fun: test.ping, timeout: 3s}}
  - &back {until: {'*': true}, salt: {tgt: '*', fun: test.ping}}
  - {name: new-master, salt: *job}
  - parallel:
      - steps: [{restart: real-1, target: second}, {restart: real-2, target: second}]
      - *traffic
  - *back
  - {name: all-new, salt: *job}
  - {name: keys-on-second, salt-key: *keys}
  - {name: first-job-on-second, look-up: first-job}

  # A minion must not be newer than its master, so the way back starts with them.
  - parallel:
      - steps: [{restart: real-1, target: first}, {restart: real-2, target: first}]
      - *traffic
  - *back
  - {name: old-minions, salt: *job}
  - parallel:
      - {restart: master, target: first}
      - *traffic
  - *back
  - {name: all-old, salt: *job}
  - {name: keys-on-first, salt-key: *keys}
  - {name: first-job-on-first, look-up: first-job}
  - {name: second-job-on-first, look-up: all-new}
checks:
  - {name: old-minions-serve-new-master, all-return: {step: new-master, value: kept}}
  - {name: all-answer-after-upgrade, all-return: {step: all-new, value: kept}}
  - {name: keys-survive-upgrade, same-result: {step: keys-on-second, as: keys}}
  - {name: jobs-survive-upgrade, same-result: {step: first-job-on-second, as: first-job}}
  - {name: minions-go-back, all-return: {step: old-minions, value: kept}}
  - {name: all-answer-after-rollback, all-return: {step: all-old, value: kept}}
  - {name: keys-survive-rollback, same-result: {step: keys-on-first, as: keys}}
  - {name: old-jobs-survive-rollback, same-result: {step: first-job-on-first, as: first-job}}
  - {name: new-jobs-survive-rollback, same-result: {step: second-job-on-first, as: all-new}}
