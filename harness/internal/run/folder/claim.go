package folder

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/saltsim/saltsim/reports/x/result"
)

const markerText = "The next run of saltsim with this folder replaces the run in it.\n"

// isOurs looks at the marker's text, since a file or a folder of its name may be anyone's.
func isOurs(dir string) bool {
	marker := filepath.Join(dir, markerFile)
	if info, err := os.Lstat(marker); err != nil || !info.Mode().IsRegular() {
		return false
	}
	text, _ := os.ReadFile(marker)
	return string(text) == markerText
}

// Claim makes dir ready for a run. It removes an earlier run, and never anything else.
func Claim(dir string) error {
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
	for _, name := range append([]string{manifestFile, runsFolder, exploreFile, FindingsFolder}, renderings...) {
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

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// mayRenderIn does not insist on the marker, which CI systems leave out of artifacts as a hidden file.
func mayRenderIn(dir string) error {
	var earlier result.Run
	if isOurs(dir) || readJSON(filepath.Join(dir, resultFile), &earlier) == nil && earlier.Format == result.Format && earlier.Scenarios != nil {
		return nil
	}
	for _, name := range renderings {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s is not from saltsim; name a folder for the reports with --out", filepath.Join(dir, name))
		}
	}
	return nil
}

// ClaimForRenderings is Claim for a command that plays nothing, and so may cost no records.
func ClaimForRenderings(out string, inputs []string) error {
	if _, err := os.Lstat(filepath.Join(out, runsFolder)); err == nil && isOurs(out) {
		return fmt.Errorf("--out: %s holds the records of a run; name another folder", out)
	}
	if slices.ContainsFunc(inputs, func(input string) bool { return sameFile(input, out) }) {
		return fmt.Errorf("--out: %s is also to be read; name another folder", out)
	}
	return Claim(out)
}

// ClaimForReport makes out ready for the reports on saved runs. It may be the folder of the one run that is reported.
func ClaimForReport(out string, inputs []string) error {
	if len(inputs) == 1 && isFolder(out) && sameFile(out, inputs[0]) {
		return mayRenderIn(out)
	}
	return ClaimForRenderings(out, inputs)
}

// ReportFolder is where the reports on saved runs go: beside the records of a single run, unless out names another.
func ReportFolder(out string, inputs []string) string {
	if len(inputs) == 1 && isFolder(inputs[0]) && (out == "" || sameFile(out, inputs[0])) {
		return inputs[0]
	}
	return cmp.Or(out, "saltsim-report")
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}
