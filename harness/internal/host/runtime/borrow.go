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
	"github.com/moby/sys/mountinfo"

	"github.com/saltsim/saltsim/harness/internal/host/confine"
)

// libraryFolders hold what Python or a dynamically linked saltsim loads, and systemFolders, with /usr, the programs as well.
var (
	libraryFolders = []string{"/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache"}
	systemFolders  = slices.Concat([]string{"/bin", "/sbin", "/etc/alternatives", "/etc/os-release"}, libraryFolders)
)

// ownFolders are never borrowed whole: the container must have its own.
var ownFolders = []string{"/", "/tmp", "/etc", "/var", "/run", "/dev", "/proc", "/sys"}

// borrowed is what a container takes from this machine, read-only.
type borrowed struct {
	mounts []mount.Mount
	path   string
	// hasUsr says that all of /usr is there, though not by one mount.
	hasUsr bool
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
			b.addUsr()
			b.add(slices.Concat(systemFolders, python.Prefixes)...)
		}
		for _, folder := range spec.Folders {
			b.add(installation(folder)...)
		}
		if spec.Python {
			b.path = filepath.Dir(python.Executable) + ":" + b.path
		}
	case !base.HasLibraries:
		b.mountLibraries(spec, base, python, loader != "")
	case loader != "" && !base.hasLoader:
		libraries, err := librariesOf(ctx, loader, saltsim)
		b.add(libraries...)
		return b, err
	}
	return b, nil
}

// mountLibraries gives an image of static programs what it lacks, and covers no folder that may hold those programs.
func (b *borrowed) mountLibraries(spec HostSpec, base *Base, python Python, dynamic bool) {
	if spec.Python || spec.Shell || dynamic {
		b.add(libraryFolders...)
	}
	if spec.Shell && !base.hasShell {
		const tools = "/.saltsim/bin"
		b.add("/bin/sh")
		b.mounts = append(b.mounts, readOnly("/usr/bin", tools))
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

// addUsr lends /usr/local by another path, so that the container can have its own, where states often put files.
func (b *borrowed) addUsr() {
	entries, _ := os.ReadDir("/usr")
	for _, entry := range entries {
		if path := filepath.Join("/usr", entry.Name()); path == confine.Local {
			b.mount(path, confine.LentLocal)
		} else {
			b.add(path)
		}
	}
	b.hasUsr = true
}

func (b *borrowed) add(paths ...string) {
	for _, path := range paths {
		covered := slices.ContainsFunc(b.mounts, func(m mount.Mount) bool { return strings.HasPrefix(path+"/", m.Target+"/") })
		covered = covered || b.hasUsr && strings.HasPrefix(path+"/", "/usr/")
		info, err := os.Stat(path)
		if err == nil && !covered && !slices.Contains(ownFolders, path) && !isEndpoint(info.Mode()) {
			b.mount(path, path)
		}
	}
}

func (b *borrowed) mount(source, target string) {
	b.mounts = append(b.mounts, readOnly(source, target))
	for _, below := range mountsBelow(source) {
		b.mounts = append(b.mounts, readOnly(filepath.Join(source, below), filepath.Join(target, below)))
	}
}

// readOnly leaves out the mounts below the source, which an engine before 25.0 would leave writable.
func readOnly(source, target string) mount.Mount {
	return mount.Mount{Type: mount.TypeBind, Source: source, Target: target, ReadOnly: true, BindOptions: &mount.BindOptions{NonRecursive: true}}
}

// mountsBelow gives the mount points of files and folders in a folder, relative to it.
func mountsBelow(folder string) (paths []string) {
	resolved, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return nil
	}
	mounts, _ := mountinfo.GetMounts(mountinfo.PrefixFilter(resolved)) // Without the list, they are left out.
	for _, m := range mounts {
		path, below := strings.CutPrefix(m.Mountpoint, resolved+"/")
		info, err := os.Stat(m.Mountpoint)
		if below && err == nil && !isEndpoint(info.Mode()) && confine.HoldsFiles(m.FSType) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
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
