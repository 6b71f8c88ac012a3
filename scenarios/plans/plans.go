// Package plans embeds the presets of saltsim load.
package plans

import (
	"embed"
	"strings"
)

// FS holds one YAML file per preset, named after it.
//
//go:embed *.yaml
var FS embed.FS

// Names lists the presets.
func Names() []string {
	files, _ := FS.ReadDir(".") // The root of an embedded folder can always be read.
	var names []string
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file.Name(), ".yaml"))
	}
	return names
}
