format: 1
name: runas-waits-on-login-shell
summary: cmd.run with runas never returns if the profile of that user does not end
tags: [history, hang]
upstream: {issue: 63901, affected: [3006.27, 3008.2], fixed: fb1f214ff7, fails: command-returns}
patience: 30s

nodes:
  master: {config: {worker_threads: 1}}
  minion:
    accounts: {stuck: []}
    files:
      home/stuck/.profile: {text: "sleep 600\n"}

steps:
  - name: publish
    salt: {tgt: minion, fun: cmd.run, arg: [id -un], kwarg: {runas: stuck}, async: true}
    keep: {JID: jid}
  - name: return
    wait: {event: salt/job/@JID@/ret/minion, where: {return: stuck}, since: publish}

checks:
  - name: command-returns
    progress: {step: return}
