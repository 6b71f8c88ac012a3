package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/saltsim/saltsim/reports/x/result"
)

// What an output folder holds.
const (
	markerFile = ".saltsim"
	resultFile = "result.json"
	junitFile  = "junit.xml"
	runsFolder = "runs"
)

// claimFolder makes dir ready for a run. It removes an earlier run, and never anything else.
func claimFolder(dir string) error {
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("--out: %w", err)
	}
	if _, err := os.Stat(filepath.Join(dir, markerFile)); err != nil && len(files) > 0 {
		return fmt.Errorf("--out: %s holds files that are not a run of saltsim; name a new or empty folder", dir)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	for _, name := range []string{resultFile, junitFile, planFile, runsFolder} {
		if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
			return fmt.Errorf("--out: %w", err)
		}
	}
	return os.WriteFile(filepath.Join(dir, markerFile), []byte("The next run of saltsim with this folder replaces the run in it.\n"), 0o644)
}

func writeResults(dir string, run result.Run) error {
	for name, write := range map[string]func(io.Writer) error{resultFile: run.WriteJSON, junitFile: run.WriteJUnit} {
		var text bytes.Buffer
		if err := write(&text); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name), text.Bytes(), 0o644); err != nil {
			return err
		}
	}
	return nil
}
