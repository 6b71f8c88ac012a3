format: 1
name: reactor-drops-reaction-at-cache-expiry
summary: A reaction is dropped when the reactor's cached runner client expires just before it is used
tags: [history, reactor]
upstream: {issue: 61416, related: [52961], affected: [3006.9, 3007.1], fixed: '3006.10', fails: one-reaction-per-event}

params: {minions: 20, events: 20}
patience: 60s

nodes:
  master:
    config:
      worker_threads: 1
      # The fix builds an expired client once more, which must take less than this on a slow machine too.
      reactor_refresh_interval: 15
      reactor:
        - salt/job/*/ret/*: [salt://reactor/echo.sls]
  fleet: {virtual: $minions}

files:
  # The client expires while it loads this runner, which turns a race of microseconds into a certainty.
  runners/slow_start.py: {fixture: python/runners/slow_start.py}
  salt/reactor/echo.sls:
    yaml:
      echo: {runner.slow_start.echo: [{args: [{text: hello}]}]}

steps:
  - name: events
    flood: {returns: $events, size: 100}
  - name: reactions
    wait: {event: salt/run/*/ret, count: $events, since: events}

checks:
  - name: one-reaction-per-event
    events: {tag: salt/run/*/ret, exactly: $events}
