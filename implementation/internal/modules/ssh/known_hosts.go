package ssh

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/digest"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/accounts"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
	"github.com/saltsim/saltsim/implementation/value"
)

// A hostKey is a line of a known_hosts file.
type hostKey struct {
	Host        string `salt:"hostname"`
	Key         string `salt:"key"`
	Type        string `salt:"enc"`
	Fingerprint string `salt:"fingerprint,omitempty"`
}

type hashArg struct {
	HashType string `arg:"fingerprint_hash_type" default:"sha256"`
}

func (a hashArg) parse(line string) (hostKey, bool) {
	fields := strings.Fields(line)
	if len(fields) < 3 || fields[0][0] == '#' || fields[0][0] == '@' {
		return hostKey{}, false
	}
	raw, invalid := base64.StdEncoding.DecodeString(fields[2])
	sum, _ := digest.Hex(strings.ToLower(a.HashType), raw)
	var pairs []string
	for pair := range slices.Chunk([]byte(sum), 2) {
		pairs = append(pairs, string(pair))
	}
	return hostKey{fields[0], fields[2], fields[1], strings.Join(pairs, ":")}, invalid == nil
}

// hasFingerprint takes Salt's hexadecimal form, and OpenSSH's.
func (k hostKey) hasFingerprint(wanted string) bool {
	raw, _ := base64.StdEncoding.DecodeString(k.Key)
	sum := sha256.Sum256(raw)
	return wanted == k.Fingerprint || wanted == "SHA256:"+base64.RawStdEncoding.EncodeToString(sum[:])
}

func hashedName(name string, salt []byte) string {
	mac := hmac.New(sha1.New, salt)
	mac.Write([]byte(name))
	return "|1|" + base64.StdEncoding.EncodeToString(salt) + "|" + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

func (k hostKey) isFor(name string) bool {
	if parts := strings.Split(k.Host, "|"); len(parts) == 4 {
		salt, _ := base64.StdEncoding.DecodeString(parts[2])
		return hashedName(name, salt) == k.Host
	}
	return slices.Contains(strings.Split(strings.ToLower(k.Host), ","), name)
}

type hostArgs struct {
	User   string `arg:"user"`
	Host   string `arg:"hostname,required"`
	Config string `arg:"config,keyword"`
	Port   int    `arg:"port,keyword"`
	hashArg
}

func (a hostArgs) name() string {
	if a.Port == 0 || a.Port == 22 {
		return strings.ToLower(a.Host)
	}
	return fmt.Sprintf("[%s]:%d", strings.ToLower(a.Host), a.Port)
}

// open returns the file and the host's keys in it.
func (a hostArgs) open() (file *KeyFile, keys []hostKey, err error) {
	if _, err := digest.New(strings.ToLower(a.HashType)); err != nil {
		return nil, nil, err
	}
	if a.User == "" {
		me, _ := accounts.UserWithID(os.Geteuid())
		a.User, a.Config = me.Name, cmp.Or(a.Config, "/etc/ssh/ssh_known_hosts")
	}
	if file, err = Open(a.User, cmp.Or(a.Config, ".ssh/known_hosts")); errors.Is(err, ErrNoUser) {
		return nil, nil, fmt.Errorf("User %s does not exist", a.User)
	} else if err = cmp.Or(err, textedit.OneWord("A host's name", a.Host)); err != nil {
		return nil, nil, err
	}
	for _, line := range file.lines {
		if key, ok := a.parse(line); ok && key.isFor(a.name()) {
			keys = append(keys, key)
		}
	}
	return file, keys, nil
}

// replace swaps the host's keys of one type, or of all, for others.
func (a hostArgs) replace(file *KeyFile, keyType string, lines []string) error {
	kept := slices.DeleteFunc(file.lines, func(line string) bool {
		key, ok := a.parse(line)
		return ok && key.isFor(a.name()) && strings.Contains(key.Type, keyType)
	})
	owner, mode := fsops.Owner{User: int64(file.owner.UID), Group: int64(file.owner.GID)}, fsops.Mode("")
	if !fsops.Exists(file.path) { // the system's file is of no use unless all can read it
		mode = map[bool]fsops.Mode{true: "0644", false: "0600"}[a.User == ""]
	}
	if folder := filepath.Dir(file.path); !fsops.IsDir(folder) {
		if err := fsops.MakeDirs(folder, owner.With(mode.Searchable())); err != nil {
			return err
		}
	}
	text := textedit.Terminate(strings.Join(kept, ""), "\n") + strings.Join(lines, "")
	return fsops.Replace(file.path, fsops.Bytes([]byte(text)), owner.With(mode))
}

func orNone(keys []hostKey) any {
	if keys == nil {
		return nil
	}
	return keys
}

func knownEntries(a hostArgs) (any, error) {
	_, keys, err := a.open()
	return orNone(keys), err
}

type scanArgs struct {
	Type    string `arg:"enc,keyword"`
	Hash    bool   `arg:"hash_known_hosts,keyword" default:"true"`
	Timeout int    `arg:"timeout,keyword" default:"5"`
}

func (a scanArgs) scan(ctx context.Context, host hostArgs) (keys []hostKey, err error) {
	argv := []string{"ssh-keyscan", "-T", strconv.Itoa(a.Timeout), "-p", strconv.Itoa(cmp.Or(host.Port, 22))}
	if a.Type != "" {
		argv = append(argv, "-t", a.Type)
	}
	if a.Hash {
		argv = append(argv, "-H")
	}
	out, err := systool.Run(ctx, append(argv, "--", host.Host)...)
	for line := range strings.Lines(out) {
		if key, ok := host.parse(line); ok {
			keys = append(keys, key)
		}
	}
	return keys, err
}

func receiveEntries(ctx context.Context, env *execution.Env, a struct {
	Host string `arg:"hostname,required"`
	Port int    `arg:"port,keyword"`
	scanArgs
	hashArg
}) (any, error) {
	keys, err := a.scan(ctx, hostArgs{Host: a.Host, Port: a.Port, hashArg: a.hashArg})
	if systool.Exited(err) {
		err = nil
	}
	return orNone(keys), err
}

type wantedHostArgs struct {
	hostArgs
	Key         string `arg:"key,keyword"`
	Fingerprint string `arg:"fingerprint,keyword"`
}

func (a wantedHostArgs) accepts(key hostKey) bool {
	return (a.Key == "" || a.Key == key.Key) && (a.Fingerprint == "" || key.hasFingerprint(a.Fingerprint))
}

func checkKnownHost(a wantedHostArgs) (Status, error) {
	_, keys, err := a.open()
	if keys == nil {
		return Missing, err
	} else if slices.ContainsFunc(keys, a.accepts) {
		return Present, nil
	}
	return Different, nil
}

func keyTexts(keys []hostKey, keyType string) (texts []string) {
	for _, key := range keys {
		if strings.Contains(key.Type, keyType) {
			texts = append(texts, key.Key)
		}
	}
	return slices.Sorted(slices.Values(texts))
}

func setKnownHost(ctx context.Context, env *execution.Env, a struct {
	wantedHostArgs
	scanArgs
}) (*value.Map, error) {
	file, stored, err := a.open()
	unchanged := value.NewMap("status", Present, "keys", keyTexts(stored, a.Type))
	if err != nil || a.Key+a.Fingerprint != "" && slices.ContainsFunc(stored, a.accepts) {
		return unchanged, err
	}
	keys := []hostKey{{Host: a.Host, Key: a.Key, Type: a.Type}}
	if a.Key != "" {
		err = textedit.OneWord("A key and its enc", a.Key, a.Type)
	} else if keys, err = a.scan(ctx, a.hostArgs); keys == nil {
		return nil, fmt.Errorf("Unable to receive remote host keys: %w", cmp.Or(err, errors.New("there was no answer")))
	} else if keys = slices.DeleteFunc(keys, func(key hostKey) bool { return !a.accepts(key) }); len(keys) == 0 {
		// Only a key that the fingerprint vouches for is stored.
		return nil, errors.New("Remote host public keys found but none of their fingerprints match the one you have provided")
	}
	if err != nil || slices.Equal(keyTexts(keys, ""), keyTexts(stored, a.Type)) {
		return unchanged, err
	}
	var lines []string
	for _, key := range keys {
		name := a.name()
		if a.Hash {
			name = hashedName(name, []byte(rand.Text())[:sha1.Size])
		}
		lines = append(lines, name+" "+key.Type+" "+key.Key+"\n")
	}
	return value.NewMap("status", "updated", "old", orNone(stored), "new", keys), a.replace(file, a.Type, lines)
}

func removeKnownHost(a hostArgs) (*value.Map, error) {
	file, keys, err := a.open()
	if err != nil || keys == nil {
		return value.NewMap("status", "removed", "comment", "Host "+a.Host+" not found"), err
	}
	return value.NewMap("status", "removed", "comment", file.path+" updated."), a.replace(file, "", nil)
}
