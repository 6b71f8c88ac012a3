package site

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"
)

const logTimeout = 30 * time.Second

// SaveLogs writes each node's log into dir. A node that never started has none.
func (s *Site) SaveLogs(dir string) error {
	ctx, cancel := context.WithTimeout(context.Background(), logTimeout)
	defer cancel()
	var problems []error
	for node, host := range s.hostsByNode() {
		if host.Host == nil {
			continue
		}
		if log, err := host.Log(ctx, node); err == nil {
			problems = append(problems, os.WriteFile(filepath.Join(dir, node+".log"), []byte(log), 0o644))
		}
	}
	return errors.Join(problems...)
}
