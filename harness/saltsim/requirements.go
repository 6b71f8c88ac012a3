//go:build saltsim_requirements

package saltsim

// This file is never compiled. It has `go mod tidy` and `go mod vendor` keep what buildProgram needs.
import _ "github.com/saltsim/saltsim/harness/cmd/saltsim"
