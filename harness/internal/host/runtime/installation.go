package runtime

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/x/saltgo"
)

// launcherSize is more than any script that only starts a Salt tool has.
const launcherSize = 8 << 10

var (
	absolutePath = regexp.MustCompile(`(?m)(?:^#!|[\s'"=:])(/[^\s'":;]+)`)
	devicePath   = regexp.MustCompile(`^/(dev|proc|sys|run)/`)
)

// installation lists what the Salt in a folder needs of this machine: that folder, where its links lead, the paths
// that its launchers name, and the module path of their Python. That covers a onedir, a virtual environment, an
// editable checkout and a wrapper script.
func installation(folder string) []string {
	var needed []string
	seen := map[string]bool{}
	for _, tool := range saltgo.Tools {
		launcher := filepath.Join(folder, tool)
		needed = append(needed, prefixesOf(launcher)...)
		for _, path := range pathsNamedIn(launcher) {
			info, err := os.Stat(path)
			if err != nil || seen[path] || devicePath.MatchString(path) {
				continue
			} else if seen[path] = true; info.IsDir() {
				needed = append(needed, path)
			} else if needed = append(needed, prefixesOf(path)...); strings.HasPrefix(filepath.Base(path), "python") {
				needed = append(needed, modulePath(path)...)
			}
		}
	}
	slices.Sort(needed) // A folder comes before those inside it, which then need no mount of their own.
	return slices.Compact(needed)
}

// prefixesOf gives the installation around a file, and around what it links to.
func prefixesOf(file string) []string {
	var prefixes []string
	resolved, _ := filepath.EvalSymlinks(file)
	for _, path := range []string{file, resolved} {
		if path == "" {
			continue
		}
		folder := filepath.Dir(path)
		if prefixes = append(prefixes, path, folder); filepath.Base(folder) == "bin" {
			prefixes = append(prefixes, filepath.Dir(folder))
		}
	}
	return prefixes
}

func pathsNamedIn(script string) []string {
	file, err := os.Open(script)
	if err != nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, launcherSize))
	if !bytes.HasPrefix(text, []byte("#!")) {
		return nil
	}
	var paths []string
	for _, match := range absolutePath.FindAllSubmatch(text, -1) {
		paths = append(paths, filepath.Clean(string(match[1])))
	}
	return paths
}

func modulePath(python string) []string {
	out, _ := exec.Command(python, "-c", `import sys; print("\n".join(sys.path))`).Output() // Python 2 takes this too.
	return slices.DeleteFunc(strings.Split(string(out), "\n"), func(path string) bool { return !filepath.IsAbs(path) })
}
