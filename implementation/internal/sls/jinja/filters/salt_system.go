package filters

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/internal/files/fileclient"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
)

// systemFilters look at the machine that renders.
func systemFilters() Table {
	return Table{
		"file_hashsum": onText(func(path string, c *call) string {
			return object.Must(fileclient.HashFile(path, c.TextOr("form", "sha256")))
		}),
		"is_empty": onText(func(path string, _ *call) bool {
			info, err := os.Stat(path)
			return err == nil && info.Size() == 0
		}),
		"is_text_file": onText(func(path string, _ *call) bool { return kindOfFile(path) == "text" }),
		"is_bin_file":  onText(func(path string, _ *call) bool { return kindOfFile(path) == "binary" }),
		"list_files":   onText(listFiles),
		"which": onText(func(name string, _ *call) any {
			if found, err := exec.LookPath(name); err == nil {
				return found
			}
			return nil
		}),
		"get_uid": func(v any, _ *call) any {
			if v == nil {
				return int64(os.Geteuid())
			} else if account, err := user.Lookup(object.Text(v)); err == nil {
				return toNumber(account.Uid, nil)
			}
			return nil
		},
	}
}

// kindOfFile judges a regular file by its start: "text", "binary", or "" if it cannot be read.
func kindOfFile(path string) string {
	const sampleSize = 2048
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	start := object.Must(io.ReadAll(io.LimitReader(file, sampleSize)))
	// The sample may end inside a character.
	if bytes.IndexByte(start, 0) >= 0 || len(start)-len(bytes.ToValidUTF8(start, nil)) >= utf8.UTFMax {
		return "binary"
	}
	return "text"
}

func listFiles(root string, c *call) any {
	paths := object.NewList([]any{root})
	// As in Salt, what cannot be read is left out.
	_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		c.Engine.Step()
		if err == nil && path != root {
			paths.Append(path)
		}
		return nil
	})
	return paths
}
