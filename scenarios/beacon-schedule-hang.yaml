format: 1
name: beacon-schedule-hang
summary: Once a beacon has fetched a file, a scheduled job that fetches one spins for ever
tags: [core]
upstream: {issue: 37059, affected: [2016.3.3, 2016.3.4], fixed: 2016.3.5, fails: runs-keep-finishing}

params:
  minions: 2000
  beacon_fetches: salt://probe.txt
  job: cp.cache_file
  job_args: [salt://probe.txt]

nodes:
  master: {config: {worker_threads: 3}}
  minion: {}
  fleet: {virtual: $minions}

files:
  salt/probe.txt: {text: "fetched by the beacon and by the job\n"}
  salt/_beacons/fetcher.py: {fixture: python/beacons/fetcher.py}
  salt/_returners/tally.py: {fixture: python/returners/tally.py}
  pillar/top.sls: {yaml: {base: {minion: [watch]}}}
  pillar/watch.sls: {yaml: {}}

steps:
  - name: configure
    write:
      pillar/watch.sls:
        yaml:
          beacons:
            fetcher: [{source: $beacon_fetches}, {interval: 1}]
          schedule:
            fetch: {function: $job, args: $job_args, seconds: 1, return_job: false, returner: tally}
  # Salt 3006 starts a beacon from pillar only at the second refresh; sync_all makes the first.
  - name: sync
    salt: {tgt: minion, fun: saltutil.sync_all, timeout: 60s}
  - name: refresh
    salt: {tgt: minion, fun: saltutil.refresh_pillar, timeout: 60s}
  - name: first-tick
    wait: {event: &tick salt/beacon/minion/fetcher/*, since: refresh}
  - name: scheduled-runs
    # The beacon is the clock, so a slow machine slows both sides alike.
    wait: {event: tally/finished, count: 5, clock: *tick, ticks: 10}
  - name: ping
    salt: {tgt: '*', fun: test.ping, timeout: 60s}

# The standard checks no-idle-spin and clean-shutdown find the spinning job, and that it outlives the minion.
checks:
  - name: beacon-ticks
    progress: {step: first-tick}
  - name: runs-keep-finishing
    progress: {step: scheduled-runs}
  - name: all-answer
    all-return: {step: ping, value: true}

defects:
  - name: beacon-schedule-hang
    fails: runs-keep-finishing
    controls:
      - name: the beacon fetches nothing
        set: {beacon_fetches: ''}
      - name: the job is test.ping
        set: {job: test.ping, job_args: []}
