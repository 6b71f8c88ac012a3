format: 1
name: salt-ssh-misses-imported-template
summary: salt-ssh cannot find what the template of a managed file imports
tags: [history, ssh]
upstream: {issue: 31531, affected: [3006.26], fixed: 3006.27, fails: template-renders}

nodes:
  master: {config: {worker_threads: 1}}
  sshd: {}

files:
  salt/motd/map.jinja: {text: "{% set greeting = 'hello' %}\n"}
  salt/motd/text.jinja: {text: "{% from 'motd/map.jinja' import greeting with context %}{{ greeting }}\n"}
  salt/motd/init.sls:
    text: |
      {% from 'motd/map.jinja' import greeting with context %}
      /etc/motd:
        file.managed: [{source: 'salt://motd/text.jinja'}, {template: jinja}]

steps:
  - name: apply
    salt-ssh: {tgt: sshd, fun: state.apply, arg: [motd]}

checks:
  - name: template-renders
    result: {step: apply, matches: {sshd: {'*': {result: true}}}}
