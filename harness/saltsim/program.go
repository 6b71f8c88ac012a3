package saltsim

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

const programPackage = "github.com/saltsim/saltsim/harness/cmd/saltsim"

// findProgram gives the absolute path of the saltsim that runs the hosts.
func findProgram(ctx context.Context, given string) (string, error) {
	if given == "" {
		path, err := buildProgram(ctx)
		if err != nil {
			return "", fmt.Errorf("cannot build saltsim; Options.Program takes one that is built: %w", err)
		}
		return path, nil
	}
	path, err := exec.LookPath(given)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// buildProgram builds the version that the caller's module requires. Each module has its own place in the user's
// cache, where go leaves a program that is up to date alone.
func buildProgram(ctx context.Context) (string, error) {
	module, err := exec.CommandContext(ctx, "go", "env", "GOMOD").Output()
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(cache, "saltsim", fmt.Sprintf("program-%.6x", sha256.Sum256(module)))
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return "", err
	}
	// go test runs packages side by side, and one must not start a program that another is still writing.
	lock, err := os.Open(folder)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	path := filepath.Join(folder, "saltsim")
	build := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false", "-o", path, programPackage)
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // A static program runs in any image.
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return path, nil
}
