package pkgrepo

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
)

// keyArgs say where a repository's key comes from.
type keyArgs struct {
	KeyURL        string   `arg:"key_url"`
	KeyText       string   `arg:"key_text"`
	KeyIDs        []string `arg:"keyid"`
	KeyServer     string   `arg:"keyserver"`
	UseAptKey     bool     `arg:"aptkey" default:"true"`
	AllowInsecure bool     `arg:"allow_insecure_key" default:"true"`
}

func (a keyArgs) hasKey() bool { return a.KeyURL+a.KeyText != "" || a.KeyIDs != nil }

func (a keyArgs) usesAptKey() bool { return a.UseAptKey && subprocess.Which("apt-key") != "" }

func (a keyArgs) keyIsMissing(signedBy string) bool {
	return a.hasKey() && filepath.IsAbs(signedBy) && !fsops.Exists(signedBy)
}

func (a keyArgs) fetchKey(ctx context.Context, env *execution.Env, saltenv string) (string, error) {
	switch {
	case a.KeyURL != "" && a.KeyText != "" || a.KeyURL+a.KeyText != "" && a.KeyIDs != nil:
		return "", errors.New("Only one of key_url, key_text and keyid may be given")
	case strings.HasPrefix(a.KeyURL, "http:") && !a.AllowInsecure:
		return "", errors.New("key_url cannot use http unless allow_insecure_key is True")
	case a.KeyText != "":
		return a.KeyText, nil
	case a.KeyURL != "":
		local, err := statecall.Fetch(ctx, env, a.KeyURL, saltenv)
		if err != nil {
			return "", err
		}
		return fsops.Read(local)
	case a.KeyServer == "":
		return "", errors.New("both keyserver and keyid options required.")
	}
	home, err := os.MkdirTemp("", "saltgo-gpg-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(home)
	defer systool.Run(ctx, "gpgconf", "--homedir", home, "--kill", "all") //nolint:errcheck // there may be no agent to stop
	if _, err := systool.Run(ctx, append([]string{"gpg", "--homedir", home, "--batch", "--keyserver", a.KeyServer, "--recv-keys", "--"}, a.KeyIDs...)...); err != nil {
		return "", err
	}
	return systool.Run(ctx, "gpg", "--homedir", home, "--batch", "--armor", "--export")
}

// installKey writes the key to the file that signed-by names, or else has apt-key trust it.
func (a keyArgs) installKey(ctx context.Context, env *execution.Env, signedBy, saltenv string) error {
	if !a.hasKey() {
		return nil
	}
	key, err := a.fetchKey(ctx, env, saltenv)
	switch {
	case err != nil:
		return err
	case a.usesAptKey() && !a.keyIsMissing(signedBy):
		_, err = systool.RunCommand(ctx, subprocess.Command{Argv: []string{"apt-key", "add", "-"}, Stdin: []byte(key)})
		return err
	case !filepath.IsAbs(signedBy):
		return errors.New("missing 'signedby' option when apt-key is missing")
	}
	raw, err := dearmored(key)
	if err != nil {
		return err
	} else if !strings.HasSuffix(signedBy, ".asc") { // apt goes by the name
		key = raw
	}
	return cmp.Or(os.MkdirAll(filepath.Dir(signedBy), 0o755), fsops.Replace(signedBy, fsops.Bytes([]byte(key)), fsops.Perms{Mode: "0644"}))
}

// dearmored returns OpenPGP keys in their binary form. It refuses what is neither, such as a server's error page.
func dearmored(key string) (string, error) {
	if key != "" && key[0]&0x80 != 0 {
		return key, nil
	}
	var raw []byte
	for _, block := range strings.Split(key, "-----BEGIN PGP PUBLIC KEY BLOCK-----")[1:] {
		body, _, _ := strings.Cut(block, "-----END")
		lines := slices.DeleteFunc(textedit.BareLines(body), func(line string) bool { // headers and the checksum
			return strings.Contains(line, ":") || strings.HasPrefix(line, "=") && len(strings.TrimSpace(line)) == len("=AAAA")
		})
		var err error
		if raw, err = base64.StdEncoding.AppendDecode(raw, []byte(strings.Join(strings.Fields(strings.Join(lines, "")), ""))); err != nil {
			return "", fmt.Errorf("The key is damaged: %w", err)
		}
	}
	if raw == nil {
		return "", errors.New("The key is not an OpenPGP public key")
	}
	return string(raw), nil
}
