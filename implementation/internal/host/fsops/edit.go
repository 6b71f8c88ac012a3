package fsops

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/internal/base/charset"
	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
)

// MaxTextSize is the largest file that is read whole, to be searched or edited.
const MaxTextSize = 256 << 20

// BackupSuffix is a backup argument: the ending of the copy's name, or False for no copy.
type BackupSuffix string

// Bind implements function.Binder.
func (s *BackupSuffix) Bind(v any) error {
	*s = ""
	if pyval.Truthy(v) {
		*s = BackupSuffix(pyval.Str(v))
	}
	return nil
}

// DatedSuffix is the ending of a backup that is named for its time.
func DatedSuffix(t time.Time) BackupSuffix {
	return BackupSuffix("." + t.Format("2006-01-02-15-04-05"))
}

// Read returns the whole of a file.
func Read(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && (info.Size() > MaxTextSize || info.Mode()&fs.ModeDevice != 0) {
		return "", fmt.Errorf("%s is not a file of at most %d MiB", path, MaxTextSize>>20)
	}
	data, err := os.ReadFile(path)
	return string(data), err
}

// ReadText is Read for a file that must exist and hold text.
func ReadText(path string) (string, error) {
	text, err := Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", function.BadArguments("File not found: %s", path)
	}
	if err == nil && !textedit.IsText(text) {
		return "", function.BadArguments("Cannot perform string replacements on a binary file: %s", path)
	}
	return text, err
}

// Edit changes a text file.
type Edit struct {
	Path   string
	Backup BackupSuffix
	DryRun bool
	// Encoding is Python's name for that of the file. Without it the file is edited as the bytes that it has.
	Encoding string
}

// Text returns what the file says.
func (e Edit) Text() (string, error) {
	if e.Encoding == "" || !Exists(e.Path) {
		return ReadText(e.Path)
	}
	raw, err := Read(e.Path)
	if err != nil {
		return "", err
	}
	text, err := charset.Decode([]byte(raw), e.Encoding)
	if err != nil {
		return "", err
	}
	// What did not decode would be lost by writing the file back.
	if again, _ := charset.Encode(text, e.Encoding, ""); strings.ContainsRune(text, utf8.RuneError) && again != raw {
		return "", fmt.Errorf("%s is not text in the encoding %s", e.Path, e.Encoding)
	}
	return text, nil
}

// Apply passes the file's text through change, saves the result if it differs, and returns the diff.
func (e Edit) Apply(change func(text string) (string, error)) (string, error) {
	before, err := e.Text()
	if err != nil {
		return "", err
	}
	after, err := change(before)
	if err != nil || after == before {
		return "", err
	}
	encoded, err := charset.Encode(after, e.Encoding, "")
	if err == nil && !e.DryRun && e.Backup != "" {
		err = CopyFile(e.Path, Resolve(e.Path)+string(e.Backup))
	}
	if !e.DryRun && err == nil {
		err = WriteText(e.Path, encoded)
	}
	if err != nil {
		return "", err
	}
	return textedit.Diff(before, after), nil
}

// ReadOptional is Read for a file that counts as empty while it does not exist.
func ReadOptional(path string) (string, error) {
	text, err := Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return text, err
}
