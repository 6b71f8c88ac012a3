// Package scenarios embeds the scenarios that saltsim carries.
package scenarios

import "embed"

// FS holds one YAML file per scenario, named after it.
//
//go:embed *.yaml
var FS embed.FS
