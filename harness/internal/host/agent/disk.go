package agent

import (
	"io/fs"
	"path/filepath"

	"github.com/saltsim/saltsim/reports/x/record"
)

// Weigh counts what lies below a folder. What is removed meanwhile is left out.
func (a *Agent) Weigh(dir string, cache *record.Cache) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return nil
		}
		cache.Files++
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			cache.Bytes += info.Size()
		}
		return nil
	})
}
