version: "2"
run:
  timeout: 15m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - ginkgolinter
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
  settings:
    staticcheck:
      # ST1005 is off because many error texts are Salt's, which start with a capital.
      checks: [all, -ST1005]
      dot-import-whitelist:
        - github.com/onsi/ginkgo/v2
        - github.com/onsi/gomega
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        implementation:
          files: ["**/implementation/**"]
          deny:
            - {pkg: github.com/saltsim/saltsim/harness, desc: implementation imports no other top-level folder}
            - {pkg: github.com/saltsim/saltsim/sim, desc: implementation imports no other top-level folder}
            - {pkg: github.com/saltsim/saltsim/reports, desc: implementation imports no other top-level folder}
            - {pkg: github.com/saltsim/saltsim/scenarios, desc: implementation imports no other top-level folder}
            - {pkg: github.com/saltsim/saltsim/fixtures, desc: implementation imports no other top-level folder}
        sim:
          files: ["**/sim/**"]
          deny:
            - {pkg: github.com/saltsim/saltsim/harness, desc: "imports run harness, sim, implementation"}
        reports:
          files: ["**/reports/**"]
          deny:
            - {pkg: github.com/saltsim/saltsim/harness, desc: reports imports no other top-level folder}
            - {pkg: github.com/saltsim/saltsim/sim, desc: reports imports no other top-level folder}
            - {pkg: github.com/saltsim/saltsim/implementation, desc: reports imports no other top-level folder}
        engine:
          files: ["**/harness/internal/engine/**", "**/harness/internal/site/**"]
          deny:
            - {pkg: github.com/saltsim/saltsim/harness/internal/check, desc: what plays a scenario reads its needs and never its checks}
        defects:
          files: ["**/implementation/**", "!**/implementation/x/defects/**", "!$test"]
          deny:
            - {pkg: github.com/saltsim/saltsim/implementation/x/defects, desc: saltgo contains no seeded defect}
        zeromq:
          files: ["!**/implementation/internal/proto/transport/zeromq/**"]
          deny:
            - {pkg: github.com/go-zeromq/zmq4, desc: only the ZeroMQ transport uses zmq4}
        containers:
          files: ["!**/harness/internal/host/runtime/**"]
          deny:
            - {pkg: github.com/testcontainers/testcontainers-go, desc: only the runtimes use testcontainers}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
