// Package target says what runs in a site: saltgo, a release, a folder of Salt's executables, or an image.
// All that differs between these lives here, and all that differs between Salt's releases in package release.
package target

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/site/onedir"
	"github.com/saltsim/saltsim/implementation/x/saltgo"
)

// DefectVariable tells saltsim, running as a daemon or a tool, which defect to carry.
const DefectVariable = "SALTSIM_DEFECT"

// linkFolder holds, below a host's root, the names under which saltsim runs as saltgo.
const linkFolder = "bin"

const imagePrefix = "image:"

// Target is a Salt. The zero Target is saltgo.
type Target struct {
	// Dir holds a Salt's executables.
	Dir string
	// Release is set if Dir is that of a release in the cache.
	Release onedir.Version
	// Image names a local Docker image that has a Salt's executables on its PATH.
	Image string
	// Defect is seeded into saltgo.
	Defect string
}

// Resolve reads the value of --target, and fetches a release that is not in the cache. progress may be nil.
func Resolve(ctx context.Context, text string, progress func(activity string, done, total int64)) (Target, error) {
	if text == "go" {
		return Target{}, nil
	}
	if image, ok := strings.CutPrefix(text, imagePrefix); ok && image != "" {
		return Target{Image: image}, nil
	} else if ok || text == "" {
		return Target{}, errors.New("a target is go, a release such as 3008.2, a folder of Salt's executables, or image:REF")
	}
	dir, err := filepath.Abs(text)
	if folder := (Target{Dir: dir}); err != nil || !onedir.IsVersion(text) || folder.Has("salt-master") || folder.Has("salt-minion") {
		return folder, err
	}
	version, err := onedir.ParseVersion(text)
	if err != nil {
		return Target{}, err
	}
	cache, err := onedir.UserCache()
	if err != nil {
		return Target{}, err
	}
	cache.Progress = progress
	return Target{Dir: cache.Executables(version), Release: version}, cache.Fetch(ctx, version)
}

// Has reports whether the target's folder holds a tool.
func (t Target) Has(tool string) bool {
	_, err := exec.LookPath(filepath.Join(t.Dir, tool))
	return err == nil
}

// IsGo reports whether the target is the saltgo inside saltsim.
func (t Target) IsGo() bool { return t.Dir == "" && t.Image == "" }

func (t Target) String() string {
	if t.IsGo() {
		return "go"
	} else if t.Image != "" {
		return imagePrefix + t.Image
	}
	return cmp.Or(string(t.Release), t.Dir)
}

// Folders hold the executables of this machine that a container must be able to run.
func (t Target) Folders() []string {
	if t.Dir == "" {
		return nil
	}
	return []string{t.Dir}
}

// GoLinks are the files that make saltgo's tools available on a host.
func GoLinks(host agent.Host) []agent.File {
	var links []agent.File
	for _, tool := range saltgo.Tools {
		links = append(links, agent.File{Path: filepath.Join(linkFolder, tool), Link: host.Saltsim})
	}
	return links
}

// Command is the command line and the environment that run a tool, such as salt-call, on a host.
func (t Target) Command(host agent.Host, tool string, args ...string) (argv, env []string) {
	dir := t.Dir // For an image it is empty, which leaves the tool to be found on PATH.
	if t.IsGo() {
		dir = filepath.Join(host.Root, linkFolder)
	}
	if t.Defect != "" {
		env = []string{DefectVariable + "=" + t.Defect}
	}
	return append([]string{filepath.Join(dir, tool)}, args...), env
}
