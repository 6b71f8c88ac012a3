package confine

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const problemsFD = 3

// becomeHost is the first process of a host's namespaces. It returns only if it fails, and has then told the harness.
func becomeHost(text string) error {
	unix.CloseOnExec(problemsFD)
	var spec hostSpec
	err := json.Unmarshal([]byte(text), &spec)
	if err == nil {
		err = changeRoot(spec)
	}
	if err == nil {
		// Run anew from the read-only mount, since /proc/1/exe would otherwise lead to the machine's own file.
		err = execConfined(append([]string{Program}, spec.Args...), spec.Env)
	}
	writeProblem(os.NewFile(problemsFD, "problems"), err)
	return nil
}

// changeRoot leaves this mount namespace with a copy of the machine's files, and none of the machine's own mounts.
func changeRoot(spec hostSpec) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("cannot mount in a user namespace: %w", err)
	}
	defer unix.Umask(unix.Umask(0))
	files, err := newFileCopy(spec)
	if err != nil {
		return err
	}
	root, siteFolder := files.root, filepath.Dir(spec.Folder)
	// Of the site's folder the host sees only its own part.
	if err := errors.Join(os.Mkdir(spec.Folder, 0o700), os.MkdirAll(filepath.Join(files.scratch, "site", filepath.Base(spec.Folder)), 0o755)); err != nil {
		return err
	}
	for _, step := range []func() error{
		func() error { return files.mirror("/") },
		func() error { return mountKernelFolders(root) },
		func() error { return files.place("/dev/shm") },
		func() error { return bindReadOnly(spec.Saltsim, root+Program) },
		func() error { return bind(filepath.Join(files.scratch, "site"), root+siteFolder) },
		func() error { return bind(spec.Folder, root+spec.Folder) },
		func() error { return mountDisk(spec, root) },
		func() error { return pivot(root) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// pivot stacks the old root on the new one and takes it off, as pivot_root(2) describes.
func pivot(root string) error {
	if err := os.Chdir(root); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return fmt.Errorf("cannot change the root: %w", err)
	}
	if err := unix.Unmount(".", unix.MNT_DETACH); err != nil {
		return fmt.Errorf("cannot let go of the machine's mounts: %w", err)
	}
	return os.Chdir("/")
}
