# Runs the scenarios in scenarios/ against your Salt, with your state and pillar trees.
# Copy it to .github/workflows/saltsim.yml, and set two repository variables: SALTSIM_URL, where you keep the
# linux_amd64 archive from `make dist`, and SALTSIM_SHA256, its line in SHA256SUMS without the name.
name: saltsim

on:
  push:
  pull_request:
  schedule: [{cron: '17 2 * * *'}]   # the nightly exploration

permissions:
  contents: read

env:
  SALT_TARGET: '3008.2'   # a release, which saltsim fetches; or /opt/saltstack/salt, image:REF or go
  SCENARIOS: ./scenarios
  STATES: ./salt
  PILLAR: ./pillar

jobs:
  scenarios:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1]   # [1, 2, 3] splits the scenarios over three machines
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: ~/.cache/saltsim
          key: salt-${{ runner.arch }}-${{ env.SALT_TARGET }}
      - name: Install saltsim
        env:
          SALTSIM_URL: ${{ vars.SALTSIM_URL }}
          SALTSIM_SHA256: ${{ vars.SALTSIM_SHA256 }}
        run: |
          curl -fsSL -o saltsim.tar.gz "$SALTSIM_URL"
          echo "$SALTSIM_SHA256  saltsim.tar.gz" | sha256sum -c
          mkdir .saltsim && tar -C .saltsim --strip-components=1 -xzf saltsim.tar.gz
      - name: Allow the user namespaces that confine a site
        run: sudo sysctl --ignore -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Explore, for what known-bugs.yaml does not list
        if: github.event_name == 'schedule'
        run: |
          [ -f known-bugs.yaml ] || echo '{format: 1, known: []}' > known-bugs.yaml
          .saltsim/saltsim explore --target "$SALT_TARGET" --budget 40m --known known-bugs.yaml --out saltsim-out
      - name: Run the scenarios
        if: github.event_name != 'schedule'
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: >-
          .saltsim/saltsim run "$SCENARIOS" --target "$SALT_TARGET" --states "$STATES" --pillar "$PILLAR"
          --shard "$SHARD" --out saltsim-out
      - name: Show the summary
        if: always()
        run: if [ -f saltsim-out/summary.md ]; then cat saltsim-out/summary.md >> "$GITHUB_STEP_SUMMARY"; fi
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: saltsim-${{ matrix.shard }}
          path: saltsim-out
