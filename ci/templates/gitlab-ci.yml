# Runs the scenarios in scenarios/ against your Salt, with your state and pillar trees.
# Copy it into .gitlab-ci.yml, and set two CI/CD variables: SALTSIM_URL, where you keep the linux_amd64 archive
# from `make dist`, and SALTSIM_SHA256, its line in SHA256SUMS without the name.
saltsim:
  image: buildpack-deps:bookworm-scm
  timeout: 1h
  # parallel: 3   # splits the scenarios over three machines
  variables:
    SALT_TARGET: '3008.2'   # a release, which saltsim fetches; or /opt/saltstack/salt or go
    XDG_CACHE_HOME: $CI_PROJECT_DIR/.cache
    SCENARIOS: ./scenarios
    STATES: ./salt
    PILLAR: ./pillar
    # Confining a site takes a privileged runner. On any other, --unconfined lets your states change the job's own
    # container, and reach its network and its variables.
    SALTSIM_FLAGS: ''
  cache:
    key: salt-$SALT_TARGET
    paths: [.cache/saltsim]
  before_script:
    - curl -fsSL -o saltsim.tar.gz "$SALTSIM_URL"
    - echo "$SALTSIM_SHA256  saltsim.tar.gz" | sha256sum -c
    - mkdir .saltsim && tar -C .saltsim --strip-components=1 -xzf saltsim.tar.gz
  script:
    - >-
      .saltsim/saltsim run "$SCENARIOS" --target "$SALT_TARGET" --states "$STATES" --pillar "$PILLAR"
      --runtime process --shard "${CI_NODE_INDEX:-1}/${CI_NODE_TOTAL:-1}" --out saltsim-out $SALTSIM_FLAGS
  artifacts:
    when: always
    paths: [saltsim-out]
    reports:
      junit: saltsim-out/junit.xml

# Runs in a scheduled pipeline, and fails only for what known-bugs.yaml does not list.
saltsim-explore:
  extends: saltsim
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - "[ -f known-bugs.yaml ] || echo '{format: 1, known: []}' > known-bugs.yaml"
    - .saltsim/saltsim explore --target "$SALT_TARGET" --budget 40m --known known-bugs.yaml --out saltsim-out $SALTSIM_FLAGS
