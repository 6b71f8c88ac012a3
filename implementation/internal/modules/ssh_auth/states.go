// Package sshauth holds the ssh_auth states, which manage users' authorized SSH keys.
package sshauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/modules/ssh"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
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

// keys returns the keys that the state names, and what comments call them.
func (a arguments) keys(ctx context.Context, call *state.Call) ([]ssh.Key, string, error) {
	if a.Source == "" {
		key := a.key(a.Name)
		return []ssh.Key{key}, key.Blob, nil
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
	return keys, a.Name, err
}

// ask calls an ssh function on the user's file.
func ask[T any](ctx context.Context, call *state.Call, a arguments, name string, args ...any) (T, error) {
	answer, err := statecall.Ask[T](ctx, call, name, function.KeywordsOf(a.Location).After(args...).After(a.User))
	if errors.Is(err, ssh.ErrNoUser) {
		err = ssh.ErrNoUser // without the user's name, which comes below
	}
	if err != nil && !errors.Is(err, ssh.ErrInvalidKey) {
		err = fmt.Errorf("The keys of %s cannot be managed: %w", a.User, err)
	}
	return answer, err
}

// set authorizes a key, unless this is a test run, and returns its status from before.
func (a arguments) set(ctx context.Context, call *state.Call, key ssh.Key) (ssh.Status, error) {
	name := "ssh.set_auth_key"
	if call.Test {
		name = "ssh.check_key"
	}
	answer, err := ask[string](ctx, call, a, name, key.Blob, key.Type, key.Comment, append([]string{}, key.Options...))
	switch answer {
	case "new", string(ssh.Missing):
		return ssh.Missing, err
	case "replace", string(ssh.Different):
		return ssh.Different, err
	case "no change", string(ssh.Present):
		return ssh.Present, err
	}
	return "", cmp.Or(err, fmt.Errorf("Failed to add the ssh key: %s returned '%s'", name, answer))
}

// remove withdraws a key, and reports whether it was there.
func (a arguments) remove(ctx context.Context, call *state.Call, blob string) (bool, error) {
	answer, err := ask[string](ctx, call, a, "ssh.rm_auth_key", blob)
	if err == nil && answer != "Key removed" && !strings.HasSuffix(answer, "not present") {
		err = fmt.Errorf("ssh.rm_auth_key returned '%s'", answer)
	}
	return answer == "Key removed", err
}

func present(ctx context.Context, call *state.Call, a arguments) (state.Result, error) {
	keys, label, err := a.keys(ctx, call)
	if err != nil {
		return state.Result{}, err
	}
	result, forecast := state.Done("The authorized host key %s is already present for user %s", label, a.User), ""
	for _, key := range keys {
		status, err := a.set(ctx, call, key)
		if err != nil {
			return result, err
		} else if status == ssh.Present {
			continue
		}
		participle, change := "added", "New"
		if status == ssh.Different {
			participle, change = "updated", "Updated"
		}
		forecast += fmt.Sprintf("Set to %s: %s\n", status, key.Blob)
		switch {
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
	keys, label, err := a.keys(ctx, call)
	if err != nil {
		return state.Result{}, err
	}
	if call.Test {
		authorized, err := ask[*value.Map](ctx, call, a, "ssh.auth_keys")
		if !slices.ContainsFunc(keys, func(key ssh.Key) bool { return authorized.Has(key.Blob) }) {
			return state.Done("Key is already absent"), err
		}
		return state.Pending("Key %s for user %s is set for removal", label, a.User), nil
	}
	result := state.Done("Key not present")
	for _, key := range keys {
		removed, err := a.remove(ctx, call, key.Blob)
		if err != nil {
			return result, err
		}
		if removed {
			result = state.Done("Key removed").With(label, "Removed")
		}
	}
	return result, nil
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
		total = total.WithAll(result.Changes)
		if err != nil {
			return total, err
		}
		total.Outcome, wanted = max(total.Outcome, result.Outcome), append(wanted, a.key(a.Name).Blob)
		if !result.Changed() {
			comments = append(comments, result.Comment)
		}
	}
	authorized, err := ask[*value.Map](ctx, call, a.arguments, "ssh.auth_keys")
	if err != nil {
		return total, err
	}
	for key := range authorized.All() {
		switch blob := pyval.Str(key); {
		case slices.Contains(wanted, blob):
		case call.Test:
			total.Outcome, comments = state.WouldChange, slices.Insert(comments, 0, blob+" Key set for removal")
		default:
			if _, err := a.remove(ctx, call, blob); err != nil {
				return total, err
			}
			total = total.With(blob, "Key removed")
		}
	}
	total.Comment = strings.Join(comments, "\n")
	return total, nil
}
