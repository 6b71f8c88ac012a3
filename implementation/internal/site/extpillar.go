package site

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/fileserver"
	"github.com/saltsim/saltsim/implementation/internal/gitsource"
	"github.com/saltsim/saltsim/implementation/internal/pillar"
	"github.com/saltsim/saltsim/implementation/internal/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

type gitPillar struct {
	config  any
	remotes *gitsource.Pillar
}

// sources yields the name and configuration of each entry of ext_pillar.
func (s *Site) sources(yield func(name string, config any) bool) {
	for _, entry := range s.cfg.ExtPillar {
		sources, _ := entry.(*value.Map)
		for name, settings := range sources.All() {
			if !yield(pyval.Str(name), settings) {
				return
			}
		}
	}
}

func (s *Site) openGitPillars() error {
	for name, settings := range s.sources {
		if name != "git" {
			continue
		}
		remotes, err := gitsource.NewPillar(s.cfg, settings)
		if err != nil {
			return err
		}
		s.gitPillars = append(s.gitPillars, gitPillar{settings, remotes})
	}
	return nil
}

func (s *Site) pillarSource(name string) pillar.Source {
	switch name {
	case "cmd_yaml", "cmd_json":
		return nil // the compiler has these
	case "git":
		return s.gitPillar
	}
	return func(ctx context.Context, call pillar.SourceCall) (*value.Map, error) {
		return s.pythonPillar(ctx, name, call)
	}
}

// gitPillar compiles each remote with its own top file. The other remotes of its environment lie behind it, for includes.
func (s *Site) gitPillar(ctx context.Context, call pillar.SourceCall) (*value.Map, error) {
	entry := slices.IndexFunc(s.gitPillars, func(entry gitPillar) bool { return pyval.Equal(entry.config, call.Config) })
	if entry < 0 {
		return nil, errors.New("only the remotes in the master's configuration are available")
	}
	checkouts, err := s.gitPillars[entry].remotes.Checkouts(ctx, call.Pillarenv)
	merged := value.NewMap()
	for _, own := range checkouts {
		root := config.Root{Env: own.Env, Dirs: []string{own.Dir}}
		for _, other := range checkouts {
			if other.Env == own.Env && other != own {
				root.Dirs = append(root.Dirs, other.Dir)
			}
		}
		files, filesErr := fileserver.New(fileserver.Options{Files: config.Files{FileRoots: config.Roots{root}, FollowSymlinks: true}})
		if filesErr != nil {
			return nil, filesErr
		}
		request := call.Request
		request.Previous = call.Pillar
		data, problems := s.Compiler.CompileTree(ctx, fileTree{files}, request)
		for _, problem := range problems {
			err = errors.Join(err, errors.New(problem))
		}
		merged = s.merge(merged, data)
	}
	return merged, err
}

// CheckPillar reports the ext_pillar sources that do not exist, and warns of
// pillar files that need the gpg renderer.
func (s *Site) CheckPillar(ctx context.Context) error {
	var problems []error
	if slices.ContainsFunc(s.cfg.ExtPillar, func(entry any) bool { _, ok := entry.(*value.Map); return !ok }) {
		problems = append(problems, errors.New("option ext_pillar must be a list that maps each source to its settings"))
	}
	for name := range s.sources {
		if slices.Contains([]string{"cmd_yaml", "cmd_json", "git"}, name) {
			continue
		}
		library := s.pythonPillars(ctx)
		if library.Has(name + ".ext_pillar") {
			continue
		}
		if _, err := s.Files.Find("base", "_pillar/"+name+".py"); err == nil && library.Failures[name] == "" {
			slog.Warn("Every pillar reports an error until this source is synced with saltutil.sync_pillar", "ext_pillar", name)
			continue
		}
		problems = append(problems, errors.New(strings.TrimSpace(fmt.Sprintf(
			"option ext_pillar: the source %s is not available, and ignoring it is not safe\n%s", name, library.Failures[name]))))
	}
	for _, root := range s.cfg.PillarRoots {
		for _, dir := range root.Dirs {
			_ = filepath.WalkDir(dir+"/", warnOfGPG) // what cannot be read is reported when it is rendered
		}
	}
	return errors.Join(problems...)
}

func warnOfGPG(path string, entry fs.DirEntry, err error) error {
	if err != nil || !entry.Type().IsRegular() || !strings.HasSuffix(path, ".sls") {
		return nil
	}
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		first, _ := bufio.NewReaderSize(file, 128).ReadSlice('\n')
		if line := string(first); strings.HasPrefix(line, "#!") && strings.Contains(line, "gpg") {
			slog.Error("The gpg renderer is not available: minions that get this pillar file will refuse to run states", "file", path)
		}
	}
	return nil
}
