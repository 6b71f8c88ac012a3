// Package ssh manages users' authorized_keys files.
package ssh

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/digest"
	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the ssh.* functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		execution.Plain("ssh.get_known_host_entries", "Return a host's known keys, or None.", knownEntries),
		function.New("ssh.recv_known_host_entries", "Ask a host for its keys.", receiveEntries),
		execution.Plain("ssh.check_known_host", "Say whether a host's key must be added, must be updated or exists.", checkKnownHost),
		function.New("ssh.set_known_host", "Add or update a host's keys.", setKnownHost),
		execution.Plain("ssh.rm_known_host", "Forget a host's keys.", removeKnownHost),
		function.New("ssh.auth_keys", "Describe a user's authorized keys.", authorizedKeys),
		function.New("ssh.check_key", "Say whether a key must be added, must be updated or exists.", checkKey),
		function.New("ssh.set_auth_key", "Add or update an authorized key.", setKey),
		function.New("ssh.rm_auth_key", "Remove an authorized key.", removeKey),
	}
}

type userArgs struct {
	User string `arg:"user,required"`
}

// Location is the arguments that say where a user's keys are.
type Location struct {
	Config   string `arg:"config" default:".ssh/authorized_keys"`
	HashType string `arg:"fingerprint_hash_type"`
}

// Attributes is the arguments that go with a key on its line.
type Attributes struct {
	Type    string   `arg:"enc" default:"ssh-rsa"`
	Comment string   `arg:"comment" default:""`
	Options []string `arg:"options"`
}

// Of returns the key with these attributes.
func (a Attributes) Of(blob string) Key {
	return Key{Options: a.Options, Type: a.Type, Blob: blob, Comment: a.Comment}
}

type keyArgs struct {
	userArgs
	Blob string `arg:"key,required"`
}

type setArgs struct {
	keyArgs
	Attributes
	Location
}

// OpenIfAny is Open, but takes a user who does not exist to have no keys.
func OpenIfAny(user, config string) (*KeyFile, error) {
	file, err := Open(user, config)
	if errors.Is(err, ErrNoUser) {
		err = nil
	}
	return file, err
}

func authorizedKeys(_ context.Context, _ *execution.Env, a struct {
	userArgs
	Location
}) (*value.Map, error) {
	file, err := OpenIfAny(a.User, a.Config)
	if err != nil {
		return nil, err
	}
	keys := value.NewMap()
	for _, key := range file.Keys() {
		hash, err := digest.New(strings.ToLower(cmp.Or(a.HashType, "sha256")))
		if err != nil {
			return nil, err
		}
		if raw, err := base64.StdEncoding.DecodeString(key.Blob); err == nil {
			hash.Write(raw)
			keys.Set(key.Blob, value.NewMap("enc", key.Type, "comment", key.Comment, "options", value.From(append([]string{}, key.Options...)),
				"fingerprint", strings.ReplaceAll(fmt.Sprintf("% x", hash.Sum(nil)), " ", ":")))
		}
	}
	return keys, nil
}

func checkKey(_ context.Context, _ *execution.Env, a setArgs) (string, error) {
	file, err := OpenIfAny(a.User, a.Config)
	if err != nil {
		return "", err
	}
	status, err := file.Check(a.Of(a.Blob))
	return string(status), err
}

func setKey(_ context.Context, _ *execution.Env, a setArgs) (string, error) {
	file, err := Open(a.User, a.Config)
	if err != nil {
		return "", fmt.Errorf("%s: %w", a.User, err)
	}
	status, err := file.Set(a.Of(a.Blob))
	return map[Status]string{Missing: "new", Different: "replace", Present: "no change"}[status], err
}

func removeKey(_ context.Context, _ *execution.Env, a struct {
	keyArgs
	Location
}) (string, error) {
	file, err := OpenIfAny(a.User, a.Config)
	if err != nil {
		return "", err
	}
	removed, err := file.Remove(a.Blob)
	return map[bool]string{true: "Key removed", false: "Key not present"}[removed], err
}
