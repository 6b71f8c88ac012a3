package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/files/fileclient"
	"github.com/saltsim/saltsim/implementation/internal/files/filesource"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
)

func inspecting() []*execution.Func {
	return []*execution.Func{
		ofPath("file.file_exists", "Report whether a path leads to a regular file.", fsops.IsFile),
		ofPath("file.directory_exists", "Report whether a path leads to a directory.", fsops.IsDir),
		ofPath("file.is_link", "Report whether a path is a symbolic link.", fsops.IsLink),
		ofPath("file.is_hardlink", "Report whether a file has more than one name.", isHardlink),
		ofPath("file.path_exists_glob", "Report whether any path matches a glob pattern.", globMatches),
		local("file.access", "Report whether a path exists (f) or may be read (r), written (w) or executed (x).", access),
		local("file.stats", "Describe a path: owner, mode, size, times, type and optionally a hash.", stats),
		local("file.read", "Return a file's contents.", read),
		local("file.readlink", "Return the target of a symbolic link.", readLink),
		local("file.readdir", "List the names in a directory.", readDir),
		local("file.diskusage", "Return the total size in bytes of the files at or below a path.", diskUsage),
		local("file.find", "List the paths below a directory that meet the given conditions.", find),
		local("file.get_hash", "Return a file's digest.", hash),
		local("file.get_sum", "Return a file's digest, or a note that it is missing.", sum),
		local("file.check_hash", "Report whether a file has a digest.", checkHash),
		function.New("file.get_diff", "Return the unified diff of two local or salt:// files.", diff),
	}
}

func isHardlink(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Sys().(*syscall.Stat_t).Nlink > 1
}

func globMatches(pattern string) bool {
	matches, _ := filepath.Glob(strings.ReplaceAll(pattern, "[!", "[^")) // a malformed pattern matches nothing
	return len(matches) > 0
}

func access(a struct {
	pathArgs
	Mode string `arg:"mode,required"`
}) (bool, error) {
	bits, ok := map[string]uint32{"f": 0, "x": 1, "w": 2, "r": 4}[a.Mode]
	if !ok {
		return false, function.BadArguments("Invalid mode specified.")
	}
	return syscall.Access(a.path(), bits) == nil, mustBeAbsolute(a.Path, "Path to link must be absolute.")
}

type statsArgs struct {
	pathArgs
	HashType    string `arg:"hash_type"`
	FollowLinks bool   `arg:"follow_symlinks" default:"true"`
}

type description struct {
	Inode  uint64  `salt:"inode"`
	UID    int     `salt:"uid"`
	GID    int     `salt:"gid"`
	Group  any     `salt:"group"`
	User   any     `salt:"user"`
	Atime  float64 `salt:"atime"`
	Mtime  float64 `salt:"mtime"`
	Ctime  float64 `salt:"ctime"`
	Size   int64   `salt:"size"`
	Mode   string  `salt:"mode"`
	Sum    string  `salt:"sum,omitempty"`
	Type   string  `salt:"type"`
	Target string  `salt:"target"`
}

func stats(a statsArgs) (d description, err error) {
	info, err := os.Stat(a.path())
	if err != nil || !a.FollowLinks {
		if info, err = os.Lstat(a.path()); err != nil {
			return d, fmt.Errorf("Path not found: %s", a.Path)
		}
	}
	meta, stat := fsops.MetaOf(info), info.Sys().(*syscall.Stat_t)
	seconds := func(t syscall.Timespec) float64 { return float64(t.Sec) + float64(t.Nsec)*1e-9 }
	d = description{
		Inode: stat.Ino, UID: meta.UID, GID: meta.GID, Group: fsops.GroupName(meta.GID), User: fsops.UserName(meta.UID),
		Atime: seconds(stat.Atim), Mtime: seconds(stat.Mtim), Ctime: seconds(stat.Ctim),
		Size: info.Size(), Mode: string(meta.Mode), Type: typeName(info.Mode()), Target: fsops.Resolve(a.path()),
	}
	if a.HashType != "" {
		d.Sum, err = fileclient.HashFile(a.path(), a.HashType)
	}
	return d, err
}

func typeName(mode fs.FileMode) string {
	return map[fs.FileMode]string{
		0: "file", fs.ModeDir: "dir", fs.ModeSymlink: "link", fs.ModeNamedPipe: "pipe", fs.ModeSocket: "socket",
		fs.ModeDevice: "block", fs.ModeDevice | fs.ModeCharDevice: "char",
	}[mode.Type()]
}

func read(a struct {
	pathArgs
	Binary bool `arg:"binary"`
}) (any, error) {
	text, err := fsops.Read(a.path())
	if a.Binary {
		return []byte(text), err
	}
	return text, err
}

func readLink(a struct {
	pathArgs
	Canonicalize bool `arg:"canonicalize"`
}) (string, error) {
	if err := mustBeAbsolute(a.Path, "Path to link must be absolute: "+a.path()); err != nil {
		return "", err
	}
	if !fsops.IsLink(a.path()) {
		return "", function.BadArguments("A valid link was not specified: %s", a.Path)
	}
	if a.Canonicalize {
		return fsops.Resolve(a.path()), nil
	}
	return os.Readlink(a.path())
}

func readDir(a pathArgs) ([]string, error) {
	if err := mustBeAbsolute(a.Path, "Dir path must be absolute."); err != nil {
		return nil, err
	}
	if !fsops.IsDir(a.path()) {
		return nil, function.BadArguments("A valid directory was not specified.")
	}
	entries, err := os.ReadDir(a.path())
	names := []string{".", ".."}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

func diskUsage(a pathArgs) (total int64, err error) {
	seen := map[uint64]bool{}
	err = filepath.Walk(fsops.Resolve(a.path()), func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			if inode := info.Sys().(*syscall.Stat_t).Ino; !seen[inode] {
				seen[inode], total = true, total+info.Size()
			}
		}
		return nil // what cannot be read counts for nothing
	})
	return total, err
}

type hashArgs struct {
	pathArgs
	Form      string `arg:"form" default:"sha256"`
	ChunkSize int    `arg:"chunk_size" default:"65536"` // makes no difference to the answer
}

func hash(a hashArgs) (string, error) { return fileclient.HashFile(a.path(), a.Form) }

func sum(a hashArgs) (string, error) {
	if !fsops.IsFile(a.path()) {
		return "File not found", nil
	}
	return hash(a)
}

func checkHash(a struct {
	pathArgs
	Hash string `arg:"file_hash,required"`
}) (bool, error) {
	want, ok := filesource.ParseHash(a.Hash)
	if !ok && !strings.ContainsAny(a.Hash, ":=") {
		return false, function.BadArguments("Hash %s (length: %d) could not be matched to a supported hash type.", a.Hash, len(a.Hash))
	}
	_, err := os.Stat(a.path())
	return want.Matches(a.path()), err
}

type diffArgs struct {
	Before        string `arg:"file1,required"`
	After         string `arg:"file2,required"`
	Saltenv       string `arg:"saltenv" default:"base"`
	ShowFilenames bool   `arg:"show_filenames" default:"true"`
	ShowChanges   bool   `arg:"show_changes" default:"true"`
}

func diff(ctx context.Context, env *execution.Env, a diffArgs) (string, error) {
	var names, texts [2]string
	for i, url := range []string{a.Before, a.After} {
		local, err := env.Files().CacheFile(ctx, url, a.Saltenv)
		if errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("Failed to cache one or more files: File %s not found", url)
		} else if err == nil {
			texts[i], err = fsops.Read(local)
		}
		names[i] = local
		if err != nil {
			return "", err
		}
	}
	switch {
	case texts[0] != texts[1] && !a.ShowChanges:
		return "<show_changes=False>", nil
	case a.ShowFilenames && textedit.IsText(texts[0]) && textedit.IsText(texts[1]):
		return strings.Join(textedit.DiffLines(textedit.Lines(texts[0]), textedit.Lines(texts[1]), names[0], names[1]), ""), nil
	}
	return textedit.Describe(texts[0], texts[1]), nil
}
