package confine

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const folderPrefix = "saltsim-"

var errNoFolder = errors.New("cannot make a folder for the site")

// IsFolderProblem reports whether an error comes of a temporary folder that is full or missing, and not of the kernel.
func IsFolderProblem(err error) bool {
	return errors.Is(err, errNoFolder) || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// makeFolder gives the site a folder with a short name, since the sockets below it have only 107 bytes for their paths.
func makeFolder() (string, error) {
	temp, err := realPath(os.TempDir())
	if err != nil {
		return "", err
	}
	folder := filepath.Join(temp, folderPrefix+strings.ToLower(rand.Text()[:7]))
	return folder, os.Mkdir(folder, 0o700)
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// writableFolders lists where an ordinary user is likely to write. An overlay cannot copy a folder of another owner's,
// so these, and those above them, are made in it beforehand.
func writableFolders(siteFolder string) (folders []string) {
	for _, folder := range []string{".", os.Getenv("HOME"), filepath.Dir(siteFolder), "/var/tmp", "/run/lock", os.Getenv("XDG_RUNTIME_DIR")} {
		if path, err := realPath(folder); err == nil {
			folders = append(folders, path)
		}
	}
	return folders
}
