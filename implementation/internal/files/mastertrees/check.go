package mastertrees

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/utf8text"
	"github.com/saltsim/saltsim/implementation/internal/sls/pillar"
	"github.com/saltsim/saltsim/implementation/value"
)

// CheckPillar reports the ext_pillar sources that do not exist, and the
// pillar files that need the gpg renderer.
func (t *Trees) CheckPillar(ctx context.Context) error {
	var problems []error
	if slices.ContainsFunc(t.cfg.ExtPillar, func(entry any) bool { _, ok := entry.(*value.Map); return !ok }) {
		problems = append(problems, errors.New("option ext_pillar must be a list that maps each source to its settings"))
	}
	for name := range t.sources {
		if slices.Contains([]string{"cmd_yaml", "cmd_json", "git"}, name) {
			continue
		}
		library := t.pythonPillars(ctx)
		if library.Has(name + ".ext_pillar") {
			continue
		}
		if _, err := t.Files.Find("base", "_pillar/"+name+".py"); err == nil && library.Failures[name] == "" {
			slog.Warn("Every pillar reports an error until this source is synced with saltutil.sync_pillar", "ext_pillar", name)
			continue
		}
		problems = append(problems, errors.New(strings.TrimSpace(fmt.Sprintf(
			"option ext_pillar: the source %s is not available, and ignoring it is not safe\n%s", name, library.Failures[name]))))
	}
	var dirs []string
	for _, root := range t.cfg.PillarRoots {
		for _, pattern := range root.Dirs {
			matches, _ := filepath.Glob(strings.ReplaceAll(pattern, "__env__", "*"))
			dirs = append(dirs, matches...)
		}
	}
	for _, dir := range dirs {
		problems = append(problems, checkRenderers(ctx, dir, slices.Concat(dirs, t.cfg.SymlinkRoots))...)
	}
	return errors.Join(problems...)
}

// checkRenderers reports the files under dir that need the gpg renderer.
func checkRenderers(ctx context.Context, dir string, bounds []string) (problems []error) {
	names, err := pillar.Folders("base", []string{dir}, bounds...).List(ctx, "base")
	if err != nil {
		slog.Warn("Minions that need this part of pillar_roots will get _errors", "error", err)
	}
	for _, name := range names {
		if path := filepath.Join(dir, name); strings.HasSuffix(name, ".sls") && needsGPG(path) {
			problems = append(problems, fmt.Errorf("pillar file %s: the gpg renderer is not available, and ignoring it is not safe", path))
		}
	}
	return problems
}

func needsGPG(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	first, _ := bufio.NewReaderSize(file, 256).ReadSlice('\n')
	line, _ := utf8text.Decode(first) // the renderer refuses a file in another encoding
	renderers, isPipeline := strings.CutPrefix(line, "#!")
	return isPipeline && slices.Contains(strings.Fields(strings.ReplaceAll(renderers, "|", " ")), "gpg")
}
