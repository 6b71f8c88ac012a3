format: 1
name: runner-child-death-hangs-caller
summary: saltutil.runner waits for ever when the process of its runner dies
tags: [history, hang]
upstream: {issue: 69618, affected: [3006.27, 3008.2], fixed: 6273172e10, fails: death-is-reported}

nodes:
  master: {user: salt, config: {worker_threads: 1}}
  minion: {on-master: true}

files:
  runners/mortal.py: {fixture: python/runners/mortal.py}

steps:
  - name: live
    salt: {tgt: minion, fun: saltutil.runner, arg: [mortal.live], timeout: 60s}
  - name: die
    may-fail: true
    salt: {tgt: minion, fun: saltutil.runner, arg: [mortal.die], async: true}
    keep: {JID: jid}
  - name: return
    wait: {event: salt/job/@JID@/ret/minion, since: die}

checks:
  - name: runner-works
    all-return: {step: live, value: true}
  - name: death-is-reported
    progress: {step: return}
