package runners

import (
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/saltsim/saltsim/implementation/internal/master/masterjob"
	"github.com/saltsim/saltsim/implementation/internal/pyhost"
	"github.com/saltsim/saltsim/implementation/value"
)

// extensions keeps a Set's Python runners in step with their files.
type extensions struct {
	host *pyhost.Host
	// used is set while Python runners are loaded, one of which may hide a built-in one whose file has since gone.
	used atomic.Bool

	loading sync.Mutex
	// loaded describes the files as they were at the last load.
	loaded string
}

// duringLoad marks the context of a load, since a module may call a runner while it is being imported.
type duringLoad struct{}

func (s *Set) pythonSource() pyhost.Source {
	cfg := s.config
	dirs := slices.Clone(cfg.RunnerDirs)
	for _, dir := range cfg.ModuleDirs {
		dirs = append(dirs, filepath.Join(dir, "runners"), filepath.Join(dir, "_runners"))
	}
	return pyhost.Source{
		Kind:      pyhost.Runners,
		Dirs:      append(dirs, filepath.Join(cfg.ExtensionModules, "runners")),
		UtilsDirs: []string{filepath.Join(cfg.ExtensionModules, "utils")},
	}
}

// loadPython loads the Python runners if their files have changed. A built-in runner does not wait
// for that, unless a file named after its module may replace it.
func (s *Set) loadPython(ctx context.Context, wanted string) {
	if ctx.Value(duringLoad{}) != nil {
		return
	}
	source := s.pythonSource()
	if s.builtin[wanted] && !hasModuleFile(source.Dirs, wanted) && !s.python.used.Load() {
		return
	}
	s.python.loading.Lock()
	defer s.python.loading.Unlock()
	files := describeFiles(slices.Concat(source.Dirs, source.UtilsDirs))
	if files == s.python.loaded {
		return
	}
	library, err := s.python.host.Load(context.WithValue(ctx, duringLoad{}, true), source, pythonScope(&env{Set: s}))
	s.functions.SetExtensions(pyhost.Funcs(library, pythonScope), library.Failures)
	s.python.used.Store(len(library.Functions) > 0)
	if err != nil {
		slog.Error("Cannot load the Python runners", "error", err)
		files = "failed" // matches no description, so the next call tries again
	}
	s.python.loaded = files
}

func hasModuleFile(dirs []string, function string) bool {
	module, _, _ := strings.Cut(function, ".")
	return slices.ContainsFunc(dirs, func(dir string) bool {
		_, file := os.Stat(filepath.Join(dir, module+".py"))
		_, folder := os.Stat(filepath.Join(dir, module))
		return file == nil || folder == nil
	})
}

func describeFiles(dirs []string) string {
	var description strings.Builder
	for _, dir := range dirs {
		// A directory that cannot be read has no files. The final slash follows a symlink to one.
		_ = filepath.WalkDir(dir+"/", func(path string, _ fs.DirEntry, _ error) error {
			if info, err := os.Stat(path); err == nil && strings.HasSuffix(path, ".py") {
				fmt.Fprintln(&description, path, info.Size(), info.ModTime().UnixNano())
			}
			return nil
		})
	}
	return description.String()
}

func pythonScope(e *env) pyhost.Scope {
	return pyhost.Scope{
		Opts:    func() *value.Map { return e.config.Opts },
		Salt:    e,
		Runners: e,
		Globals: value.NewMap("__jid__", e.jid, "__user__", e.user, "__tag__", masterjob.Runner.Tag(e.jid)),
		Job:     e.jid, SetRetcode: e.setRetcode,
	}
}
