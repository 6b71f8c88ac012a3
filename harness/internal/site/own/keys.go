package own

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// keyFolder is where Salt looks by default, and is short enough for the sockets that gpg puts in it.
	keyFolder = "gpgkeys"
	// Encrypted starts a value that gpg has encrypted.
	Encrypted = "-----BEGIN PGP MESSAGE-----"
)

// takeKeys copies the master's gpg keys.
func (r *reader) takeKeys() {
	const option = "gpg_keydir"
	given := r.options.At(option)
	l := r.locate(fmt.Sprint(cmp.Or(given, any(keyFolder))))
	needed := Mentions(r.Pillar, Encrypted)
	if _, err := os.Lstat(l.here); given == nil && errors.Is(err, fs.ErrNotExist) {
		if needed {
			r.Gaps = append(r.Gaps, Gap{
				What: "the keys of the pillar's gpg secrets, since " + filepath.Join(r.Dir, keyFolder) + " is missing", Pillar: true, role: r.role,
				StandIn: "gpg_keydir, or pillar_roots with made-up values first",
			})
		}
		return
	}
	l.there = path.Join("etc", keyFolder)
	before := len(r.problems)
	r.require(option, l)
	r.options.Set(option, l.onHost())
	if len(r.problems) > before {
		return
	}
	secret := slices.Concat(glob(filepath.Join(escapeGlob(l.here), "private-keys-v1.d", "*.key")), glob(filepath.Join(escapeGlob(l.here), "secring.gpg")))
	for _, name := range slices.Concat(secret, glob(filepath.Join(escapeGlob(l.here), "pubring.???"))) {
		if key, err := os.ReadFile(name); err != nil {
			r.fail(option, "cannot read the key %s: %v", name, errors.Unwrap(err))
		} else if strings.HasSuffix(name, ".key") && !bytes.Contains(key, []byte("private-key")) {
			r.fail(option, "cannot read the key %s: it is not one of gpg's", name)
		}
	}
	if needed && len(secret) == 0 {
		r.fail(option, "%s holds no private key, and the pillar has gpg secrets", l.describe())
	}
	// A lock would name a process of this machine.
	r.daemon.Files = slices.DeleteFunc(r.daemon.Files, func(file File) bool {
		return strings.HasPrefix(file.To, l.there) && (strings.HasSuffix(file.To, ".lock") || strings.HasPrefix(path.Base(file.To), ".#lk"))
	})
}

// Mentions reports whether any of some texts has another in it.
func Mentions(texts map[string]string, part string) bool {
	for _, text := range texts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}
