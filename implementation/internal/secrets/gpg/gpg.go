// Package gpg decrypts the PGP messages in pillar and other data with a site's own GnuPG keys.
//
// It runs the gpg program, as Salt does. Only GnuPG reads every form that its key folder can have: old keyrings,
// keyboxd, keys that gpg-agent has unlocked, and keys on a card.
package gpg

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

const (
	header = "-----BEGIN PGP MESSAGE-----"
	footer = "-----END PGP MESSAGE-----"
	// timeout ends a gpg that waits for a lock or a card.
	timeout = time.Minute
)

// Keyring is the path of a GnuPG home folder, the option gpg_keydir.
type Keyring string

// Decrypt returns data with every message in its texts replaced by the plaintext. It leaves data and the keys of maps
// as they are. If any message cannot be decrypted there is no result, and the error says where it is without quoting it.
func (k Keyring) Decrypt(ctx context.Context, data any) (any, error) {
	return k.decryptAt(ctx, data, nil)
}

func (k Keyring) decryptAt(ctx context.Context, data any, path []string) (_ any, err error) {
	switch data := data.(type) {
	case string:
		return k.decryptText(ctx, data, path)
	case []byte:
		if bytes.Contains(data, []byte(header)) {
			return k.decryptText(ctx, string(data), path)
		}
	case []any:
		plain := make([]any, len(data))
		for i, item := range data {
			if plain[i], err = k.decryptAt(ctx, item, append(path, strconv.Itoa(i))); err != nil {
				return nil, err
			}
		}
		return plain, nil
	case *value.Map:
		plain := value.NewMap()
		for key, item := range data.All() {
			if item, err = k.decryptAt(ctx, item, append(path, pyval.Str(key))); err != nil {
				return nil, err
			}
			plain.Set(key, item)
		}
		return plain, nil
	}
	return data, nil
}

// decryptText gives bytes if the plaintext is not UTF-8.
func (k Keyring) decryptText(ctx context.Context, text string, path []string) (any, error) {
	var plain []byte
	rest := text
	for {
		before, body, found := strings.Cut(rest, header)
		if !found {
			break
		}
		body, after, complete := strings.Cut(body, footer)
		if !complete && !startsWithArmor(body) {
			break // text that only mentions the header
		}
		part, err := "", errors.New("the message has no END line")
		if complete {
			// A command line or a quoted YAML value writes line breaks as \n.
			part, err = k.decryptMessage(ctx, header+strings.ReplaceAll(body, `\n`, "\n")+footer)
		}
		if err != nil && len(path) > 0 {
			return nil, fmt.Errorf("Could not decrypt the value at %s: %w", strings.Join(path, ":"), err)
		} else if err != nil {
			return nil, fmt.Errorf("Could not decrypt a PGP message: %w", err)
		}
		plain, rest = append(append(plain, before...), part...), after
	}
	if len(rest) == len(text) {
		return text, nil
	}
	// A YAML block adds a line break that is no part of the secret.
	if plain = bytes.TrimRight(append(plain, rest...), "\n"); utf8.Valid(plain) {
		return string(plain), nil
	}
	return plain, nil
}

// startsWithArmor reports whether what follows a header looks like the start of a message.
func startsWithArmor(body string) bool {
	const base64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	words := strings.Fields(strings.ReplaceAll(body, `\n`, "\n"))
	return len(words) > 0 && (words[0] == "Version:" || words[0] == "Comment:" ||
		len(words[0]) >= 16 && strings.Trim(words[0], base64Digits) == "")
}

func (k Keyring) run(ctx context.Context, message string) (string, error) {
	// gpg would create a missing folder, and then report only a missing key.
	if _, err := os.Stat(string(k)); err != nil {
		return "", fmt.Errorf("gpg_keydir: %w", err)
	}
	program, err := Program()
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "--homedir", string(k), "--status-fd", "2", "--no-tty", "--batch", "--decrypt")
	var plain, report strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(message), &plain, &report
	// On SIGTERM gpg removes its lock files.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 2 * time.Second
	err = cmd.Run()
	// gpg also fails for a signature by an unknown key, and prints the plaintext of a damaged message before it notices.
	status := func(name string) bool { return strings.Contains("\n"+report.String(), "\n[GNUPG:] "+name) }
	if ctx.Err() == nil && !status("DECRYPTION_FAILED") && (status("DECRYPTION_OKAY") || err == nil && status("PLAINTEXT")) {
		return plain.String(), nil
	}
	var causes []string
	for line := range strings.Lines(report.String()) {
		// gpg quotes the line of armor that it cannot read.
		if cause, ok := strings.CutPrefix(strings.TrimSpace(line), "gpg: "); ok && !strings.HasPrefix(cause, "WARNING: unsafe") {
			if strings.Contains(cause, "armor") {
				cause, _, _ = strings.Cut(cause, ":")
			}
			causes = append(causes, cause)
		}
	}
	if len(causes) == 0 {
		causes = []string{fmt.Sprint(cmp.Or(ctx.Err(), err, errors.New("it found no message")))}
	}
	return "", fmt.Errorf("gpg, with the keys in %s: %s", string(k), strings.Join(causes[max(len(causes)-3, 0):], "; "))
}

// Program finds the gpg executable.
func Program() (string, error) {
	for _, name := range []string{"gpg", "/usr/bin/gpg", "/usr/local/bin/gpg"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("GPG unavailable: install GnuPG, whose program gpg is not on the PATH")
}
