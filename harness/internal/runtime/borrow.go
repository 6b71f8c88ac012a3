package runtime

import (
	"context"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/moby/api/types/mount"
)

// systemFolders hold the libraries that Python or a dynamically linked saltsim loads.
var systemFolders = []string{"/usr", "/lib", "/lib64", "/bin", "/sbin", "/etc/ld.so.cache", "/etc/alternatives"}

// borrowed is what a scratch container takes from this machine.
type borrowed struct {
	mounts []mount.Mount
	path   string
}

func borrow(ctx context.Context, spec HostSpec, saltsim string) (borrowed, error) {
	b := borrowed{path: "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"}
	folders := slices.Clone(spec.Folders)
	if spec.Python {
		python, err := FindPython(ctx)
		if err != nil {
			return b, err
		}
		b.path = filepath.Dir(python.Executable) + ":" + b.path
		folders = append(folders, python.Prefixes...)
	}
	if len(folders) == 0 && !isDynamic(saltsim) {
		return b, nil
	}
	for _, folder := range slices.Concat(systemFolders, folders) {
		covered := slices.ContainsFunc(b.mounts, func(m mount.Mount) bool { return strings.HasPrefix(folder+"/", m.Target+"/") })
		if _, err := os.Stat(folder); err == nil && !covered && folder != "/" {
			b.mounts = append(b.mounts, mount.Mount{Type: mount.TypeBind, Source: folder, Target: folder, ReadOnly: true})
		}
	}
	return b, nil
}

func isDynamic(program string) bool {
	file, err := elf.Open(program)
	if err != nil {
		return false
	}
	defer file.Close()
	return file.Section(".interp") != nil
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
