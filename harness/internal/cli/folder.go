package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/saltsim/saltsim/reports/x/page"
	"github.com/saltsim/saltsim/reports/x/result"
)

// What an output folder holds.
const (
	markerFile     = ".saltsim"
	resultFile     = "result.json"
	junitFile      = "junit.xml"
	summaryFile    = "summary.md"
	reportFile     = "report.html"
	comparisonFile = "comparison.json"
	runsFolder     = "runs"
)

const markerText = "The next run of saltsim with this folder replaces the run in it.\n"

// renderings are the files that can be made again from the records.
var renderings = []string{resultFile, junitFile, summaryFile, reportFile, comparisonFile}

// isOurs looks at the marker's text, since a file or a folder of its name may be anyone's.
func isOurs(dir string) bool {
	marker := filepath.Join(dir, markerFile)
	if info, err := os.Lstat(marker); err != nil || !info.Mode().IsRegular() {
		return false
	}
	text, _ := os.ReadFile(marker)
	return string(text) == markerText
}

// claimFolder makes dir ready for a run. It removes an earlier run, and never anything else.
func claimFolder(dir string) error {
	if dir == "" {
		return errors.New("--out: name a folder")
	}
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("--out: %w", err)
	}
	if len(files) > 0 && !isOurs(dir) {
		return fmt.Errorf("--out: %s holds files that are not a run of saltsim; name a new or empty folder", dir)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	if err := markAndLock(dir); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	for _, name := range append([]string{planFile, runsFolder}, renderings...) {
		if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
			return fmt.Errorf("--out: %w", err)
		}
	}
	return nil
}

// markAndLock keeps a second saltsim from removing the records of one that is still running. The descriptor stays
// open, so the lock lasts as long as the process, however that ends.
func markAndLock(dir string) error {
	path := filepath.Join(dir, markerFile)
	fd, err := syscall.Open(path, syscall.O_RDWR|syscall.O_CREAT|syscall.O_CLOEXEC, 0o644)
	if err != nil {
		return &fs.PathError{Op: "open", Path: path, Err: err}
	}
	// Any other error is from a file system without locks, where the run goes ahead.
	err = syscall.FcntlFlock(uintptr(fd), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK})
	if errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.EACCES) {
		return fmt.Errorf("another saltsim is still writing to %s; wait for it, or name another folder", dir)
	}
	_, err = syscall.Write(fd, []byte(markerText))
	return err
}

// writeResults writes the verdicts in every format, with no secret in any. The records are read from dir.
func writeResults(dir string, run result.Run) error {
	saved := newSavedRun(dir)
	saved.digest(run)
	run = saved.clean(run)
	return errors.Join(judged{run, saved.plays}.write(dir), completePlan(dir, run))
}

func (all judged) write(dir string) error {
	// One that cannot be written does not cost the others.
	return errors.Join(
		replaceFile(dir, resultFile, all.WriteJSON),
		replaceFile(dir, junitFile, all.WriteJUnit),
		replaceFile(dir, summaryFile, all.WriteMarkdown),
		replaceFile(dir, reportFile, func(out io.Writer) error { return page.WriteRun(out, all.Run, all.plays) }),
	)
}

// replaceFile leaves the old file or the new one, never a part of either.
func replaceFile(dir, name string, write func(io.Writer) error) error {
	var text bytes.Buffer
	if err := write(&text); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	draft := filepath.Join(dir, fmt.Sprintf(".%s.%d", name, os.Getpid()))
	err := os.WriteFile(draft, text.Bytes(), 0o644)
	if err == nil {
		err = os.Rename(draft, filepath.Join(dir, name))
	}
	if err != nil {
		_ = os.Remove(draft)
	}
	return err
}
