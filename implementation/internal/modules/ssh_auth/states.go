// Package sshauth holds the ssh_auth states, which manage users' authorized SSH keys.
package sshauth

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/modules/ssh"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
)

// States returns the ssh_auth.* states.
func States() []*state.Func {
	return []*state.Func{
		state.New("ssh_auth.present", "Keep a key, or those of a source file, authorized for a user.", present),
		state.New("ssh_auth.absent", "Withdraw a key, or those of a source file, from a user.", absent),
		state.New("ssh_auth.manage", "Keep exactly the listed keys authorized for a user.", manage),
	}
}

type arguments struct {
	state.Named
	User string `arg:"user,required"`
	ssh.Attributes
	Source string `arg:"source" default:""`
	ssh.Location
	state.Extra
}

// key reads a whole line, or a bare key with an optional comment. The arguments fill in the rest.
func (a arguments) key(text string) ssh.Key {
	key, ok := ssh.ParseKey(text)
	if !ok {
		blob, comment, _ := strings.Cut(strings.TrimSpace(text), " ")
		key = ssh.Key{Type: a.Type, Blob: blob, Comment: comment}
	}
	if key.Comment == "" {
		key.Comment = a.Comment
	}
	if key.Options == nil {
		key.Options = a.Options
	}
	return key
}

// open returns the user's file, the keys that the state names, and what comments call them.
func (a arguments) open(ctx context.Context, call *state.Call, mustExist bool) (*ssh.KeyFile, []ssh.Key, string, error) {
	file, err := ssh.Open(a.User, a.Config)
	if errors.Is(err, ssh.ErrNoUser) && !mustExist {
		err = nil
	}
	if err != nil {
		return nil, nil, "", fmt.Errorf("The keys of %s cannot be managed: %w", a.User, err)
	}
	if a.Source == "" {
		key := a.key(a.Name)
		return file, []ssh.Key{key}, key.Blob, nil
	}
	text, err := call.Files().Read(ctx, a.Source, call.FileEnv)
	keys := ssh.ParseKeys(string(text))
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("Failed to add the ssh key. Source file %s is missing", a.Source)
	} else if err == nil && len(keys) == 0 {
		err = fmt.Errorf("No keys detected in %s. Is file properly formatted?", a.Source)
	}
	for i, key := range keys {
		if key.Options == nil {
			keys[i].Options = a.Options
		}
	}
	return file, keys, a.Name, err
}

func present(ctx context.Context, call *state.Call, a arguments) (state.Result, error) {
	file, keys, label, err := a.open(ctx, call, !call.Test)
	if err != nil {
		return state.Result{}, err
	}
	step := file.Set
	if call.Test {
		step = file.Check
	}
	result, forecast := state.Done("The authorized host key %s is already present for user %s", label, a.User), ""
	for _, key := range keys {
		status, err := step(key)
		if err != nil {
			return result, err
		} else if status == ssh.Present {
			continue
		}
		participle, change := "added", "New"
		if status == ssh.Different {
			participle, change = "updated", "Updated"
		}
		switch forecast += fmt.Sprintf("Set to %s: %s\n", status, key.Blob); {
		case !call.Test:
			result = state.Done("The authorized host key %s for user %s was %s", label, a.User, participle).With(label, change)
		case a.Source == "":
			result = state.Pending("Key %s for user %s is set to be %s", label, a.User, participle)
		default:
			result = state.Pending("%s", forecast)
		}
	}
	return result, nil
}

func absent(ctx context.Context, call *state.Call, a arguments) (state.Result, error) {
	file, keys, label, err := a.open(ctx, call, false)
	if err != nil {
		return state.Result{}, err
	}
	keys = slices.DeleteFunc(keys, func(key ssh.Key) bool { return !file.Has(key.Blob) })
	switch {
	case len(keys) == 0 && call.Test:
		return state.Done("Key is already absent"), nil
	case len(keys) == 0:
		return state.Done("Key not present"), nil
	case call.Test:
		return state.Pending("Key %s for user %s is set for removal", label, a.User), nil
	}
	for _, key := range keys {
		if _, err := file.Remove(key.Blob); err != nil {
			return state.Result{}, err
		}
	}
	return state.Done("Key removed").With(label, "Removed"), nil
}

// manage adds before it removes, so that a bad key in the list cannot lock the user out.
func manage(ctx context.Context, call *state.Call, a struct {
	arguments
	Keys []string `arg:"ssh_keys,required"`
}) (total state.Result, err error) {
	if err := call.Refuse("source"); err != nil {
		return total, err
	}
	var comments, wanted []string
	for _, a.Name = range a.Keys {
		result, err := present(ctx, call, a.arguments)
		if total = total.WithAll(result.Changes); err != nil {
			return total, err
		}
		if total.Outcome, wanted = max(total.Outcome, result.Outcome), append(wanted, a.key(a.Name).Blob); !result.Changed() {
			comments = append(comments, result.Comment)
		}
	}
	file, err := ssh.OpenIfAny(a.User, a.Config)
	if err != nil {
		return total, err
	}
	for _, key := range file.Keys() {
		switch {
		case slices.Contains(wanted, key.Blob):
		case call.Test:
			total.Outcome, comments = state.WouldChange, slices.Insert(comments, 0, key.Blob+" Key set for removal")
		default:
			if _, err := file.Remove(key.Blob); err != nil {
				return total, err
			}
			total = total.With(key.Blob, "Key removed")
		}
	}
	total.Comment = strings.Join(comments, "\n")
	return total, nil
}
