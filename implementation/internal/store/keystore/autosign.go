package keystore

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/utf8text"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/proto/target"
	"github.com/saltsim/saltsim/implementation/value"
)

// autosignMarkers holds empty files that each let one id in, once.
const autosignMarkers State = "minions_autosign"

// Policy decides about new keys without an operator.
type Policy struct {
	Config *config.Master
	Store  *Store
}

// Rejects reports whether autoreject_file names id.
func (p Policy) Rejects(id string) bool { return p.names(p.Config.AutorejectFile, id) }

// Accepts reports whether a new key for id is accepted unasked. grains holds
// the autosign_grains that the minion offered, and may be nil.
func (p Policy) Accepts(id string, grains *value.Map) bool {
	return p.Config.AutoAccept || p.names(p.Config.AutosignFile, id) || p.takeMarker(id) || p.acceptsGrains(grains)
}

func (p Policy) names(path, id string) bool {
	return path != "" && slices.ContainsFunc(p.entries(path), func(pattern string) bool {
		return target.GlobOrRegexp(id, pattern)
	})
}

func (p Policy) takeMarker(id string) bool {
	path, err := p.Store.path(autosignMarkers, id)
	if err != nil {
		return false
	}
	info, err := os.Stat(path)
	if err != nil || os.Remove(path) != nil {
		return false
	}
	limit := time.Duration(p.Config.AutosignTimeoutMinutes) * time.Minute
	return limit <= 0 || time.Since(info.ModTime()) <= limit
}

func (p Policy) acceptsGrains(grains *value.Map) bool {
	if grains == nil || p.Config.AutosignGrainsDir == "" {
		return false
	}
	files, _ := os.ReadDir(p.Config.AutosignGrainsDir)
	return slices.ContainsFunc(files, func(file os.DirEntry) bool {
		offered, ok := grains.Get(file.Name())
		return ok && slices.Contains(p.entries(filepath.Join(p.Config.AutosignGrainsDir, file.Name())), pyval.Str(offered))
	})
}

// entries returns the lines of a policy file that only its owner can change.
func (p Policy) entries(path string) []string {
	info, err := os.Stat(path)
	if err != nil {
		return nil
	}
	if mode := info.Mode(); mode&0o002 != 0 || mode&0o020 != 0 && !p.Config.PermissivePKIAccess {
		slog.Warn("Ignoring a key policy file that others can write to", "file", path)
		return nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		slog.Warn("Cannot read a key policy file", "error", err)
		return nil
	}
	// One bad line must not cancel the others, which may be rejections.
	text, err := utf8text.Decode(data)
	if err != nil {
		slog.Warn("Some lines of a key policy file cannot be read", "file", path, "error", err)
	}
	var entries []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			entries = append(entries, line)
		}
	}
	return entries
}
