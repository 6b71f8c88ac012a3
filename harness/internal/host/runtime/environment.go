package runtime

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/host/confine"
)

const (
	defaultPath = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
	locale      = "C.UTF-8"
)

// environment is all that a host of processes starts with. A target's folder comes first, as in a virtual environment
// that has been activated.
func (p Process) environment(spec HostSpec) []string {
	path := slices.Clone(spec.Folders)
	if p.Python != "" {
		path = append(path, filepath.Dir(p.Python))
	}
	return append(confine.RaceSettings(), "PATH="+strings.Join(append(slices.Compact(path), defaultPath), ":"), "LANG="+locale)
}
