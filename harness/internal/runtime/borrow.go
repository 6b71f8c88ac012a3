package runtime

import (
	"context"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/moby/moby/api/types/mount"
)

// libraryFolders hold what Python or a dynamically linked saltsim loads, and systemFolders the programs as well.
var (
	libraryFolders = []string{"/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache"}
	systemFolders  = slices.Concat([]string{"/usr", "/bin", "/sbin", "/etc/alternatives", "/etc/os-release"}, libraryFolders)
)

// ownFolders are never borrowed whole: the container must have its own.
var ownFolders = []string{"/", "/tmp", "/etc", "/var", "/run", "/dev", "/proc", "/sys"}

// borrowed is what a container takes from this machine, read-only.
type borrowed struct {
	mounts []mount.Mount
	path   string
}

func borrow(ctx context.Context, spec HostSpec, base *Base, saltsim string) (borrowed, error) {
	b := borrowed{path: base.path}
	var python Python
	if spec.Python && !base.HasLibraries {
		var err error
		if python, err = FindPython(ctx); err != nil {
			return b, err
		}
	}
	loader := loaderOf(saltsim)
	switch {
	case base == scratch:
		if spec.Python || spec.Shell || len(spec.Folders) > 0 || loader != "" {
			b.add(slices.Concat(systemFolders, python.Prefixes)...)
		}
		for _, folder := range spec.Folders {
			b.add(installation(folder)...)
		}
		if spec.Python {
			b.path = filepath.Dir(python.Executable) + ":" + b.path
		}
	case !base.HasLibraries:
		b.furnish(spec, base, python, loader != "")
	case loader != "" && !base.hasLoader:
		libraries, err := librariesOf(ctx, loader, saltsim)
		b.add(libraries...)
		return b, err
	}
	return b, nil
}

// furnish lends an image of static programs what it lacks, and covers no folder that may hold those programs.
func (b *borrowed) furnish(spec HostSpec, base *Base, python Python, dynamic bool) {
	if spec.Python || spec.Shell || dynamic {
		b.add(libraryFolders...)
	}
	if spec.Shell && !base.hasShell {
		const tools = "/.saltsim/bin"
		b.add("/bin/sh")
		b.mounts = append(b.mounts, mount.Mount{Type: mount.TypeBind, Source: "/usr/bin", Target: tools, ReadOnly: true})
		b.path += ":" + tools
	}
	if spec.Python {
		b.add(python.Executable)
		for _, prefix := range python.Prefixes {
			b.add(filepath.Join(prefix, "lib"), filepath.Join(prefix, "pyvenv.cfg"))
		}
		b.path = filepath.Dir(python.Executable) + ":" + b.path
	}
}

func (b *borrowed) add(paths ...string) {
	for _, path := range paths {
		covered := slices.ContainsFunc(b.mounts, func(m mount.Mount) bool { return strings.HasPrefix(path+"/", m.Target+"/") })
		if _, err := os.Stat(path); err == nil && !covered && !slices.Contains(ownFolders, path) {
			b.mounts = append(b.mounts, mount.Mount{Type: mount.TypeBind, Source: path, Target: path, ReadOnly: true})
		}
	}
}

// loaderOf is the dynamic loader that a program names, or "" if it is static.
func loaderOf(program string) string {
	file, err := elf.Open(program)
	if err != nil {
		return ""
	}
	defer file.Close()
	section := file.Section(".interp")
	if section == nil {
		return ""
	}
	name, _ := section.Data()
	return strings.TrimRight(string(name), "\x00")
}

var listedLibrary = regexp.MustCompile(`(/\S+) \(0x`)

func librariesOf(ctx context.Context, loader, program string) ([]string, error) {
	out, err := exec.CommandContext(ctx, loader, "--list", program).Output()
	if err != nil {
		return nil, fmt.Errorf("cannot list the libraries of %s: %w", program, err)
	}
	libraries := []string{loader}
	for _, match := range listedLibrary.FindAllSubmatch(out, -1) {
		libraries = append(libraries, string(match[1]))
	}
	return libraries, nil
}

// Python is this machine's python3.
type Python struct {
	Executable string
	// Prefixes are the folders of the installation and, if there is one, of the virtual environment.
	Prefixes []string
}

// FindPython asks python3 where it lives, since the one on PATH is often only a shim.
func FindPython(ctx context.Context) (Python, error) {
	out, err := exec.CommandContext(ctx, "python3", "-c", `import sys; print(sys.executable, sys.base_prefix, sys.prefix, sep="\n")`).Output()
	if err != nil {
		return Python{}, fmt.Errorf("python3 is needed: %w", err)
	}
	lines := strings.Split(strings.TrimSpace(string(out)), "\n")
	return Python{Executable: lines[0], Prefixes: lines[1:]}, nil
}
