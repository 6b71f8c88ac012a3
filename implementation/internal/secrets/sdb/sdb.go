// Package sdb looks up sdb://PROFILE/KEY values with the drivers env and yaml.
package sdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/internal/secrets/gpg"
	"github.com/saltsim/saltsim/implementation/value"
)

// Scheme starts every reference.
const Scheme = "sdb://"

// ErrUnresolved matches the error for a value that is no reference, or that names no profile. Salt leaves those as they are.
var ErrUnresolved = errors.New("unresolved")

type unresolved string

func (u unresolved) Error() string        { return string(u) }
func (u unresolved) Is(target error) bool { return target == ErrUnresolved }

// Profiles finds the databases of one daemon.
type Profiles struct {
	// Find returns the option, or else the pillar key, of a name.
	Find func(name string) any
	// Keyring decrypts the values of a yaml profile that sets gpg.
	Keyring gpg.Keyring
	// Custom calls a function of a site's own driver, and reports whether there is one. It may be nil.
	Custom func(ctx context.Context, name string, profile *value.Map, args ...any) (result any, found bool, err error)
}

type reference struct {
	profile           *value.Map
	name, driver, key string
}

func (p Profiles) parse(uri any) (r reference, err error) {
	text, _ := uri.(string)
	rest, ok := strings.CutPrefix(text, Scheme)
	if !ok {
		return r, unresolved(`SDB uri must start with "sdb://"`)
	}
	if r.name, r.key, _ = strings.Cut(rest, "/"); r.key == "" {
		return r, unresolved("SDB uri must have a profile name as a first part of the uri before the /")
	}
	if r.profile, ok = p.Find(r.name).(*value.Map); !ok || !r.profile.Has("driver") {
		return r, unresolved(`SDB profile "` + r.name + `" wasnt found in the minion configuration`)
	}
	r.driver = pyval.Str(r.profile.At("driver"))
	return r, nil
}

// Get returns the value that uri refers to, which is nil if the database lacks the key.
func (p Profiles) Get(ctx context.Context, uri any) (any, error) { return p.call(ctx, "get", uri) }

// Set stores a value. As in Salt, env keeps a variable that is set already, and returns what it then holds.
func (p Profiles) Set(ctx context.Context, uri, setting any) (any, error) {
	return p.call(ctx, "set", uri, setting)
}

// Delete removes a value, which only a site's own driver can do.
func (p Profiles) Delete(ctx context.Context, uri any) (any, error) {
	return p.call(ctx, "delete", uri)
}

// Resolve is Get, except that it returns anything unresolved as it is.
func (p Profiles) Resolve(ctx context.Context, setting any) (any, error) {
	found, err := p.Get(ctx, setting)
	if errors.Is(err, ErrUnresolved) {
		return setting, nil
	}
	return found, err
}

func (p Profiles) call(ctx context.Context, verb string, uri any, args ...any) (any, error) {
	r, err := p.parse(uri)
	if err != nil {
		return nil, err
	}
	if p.Custom != nil {
		if result, found, err := p.Custom(ctx, r.driver+"."+verb, r.profile, append([]any{r.key}, args...)...); found {
			return result, err
		}
	}
	switch r.driver + "." + verb {
	case "env.get":
		if setting, ok := os.LookupEnv(r.key); ok {
			return setting, nil
		}
		return nil, nil
	case "env.set":
		return setVariable(r.key, args[0])
	case "yaml.get":
		found, err := p.readFiles(ctx, r)
		if err != nil {
			return nil, fmt.Errorf("sdb profile %s: %w", r.name, err)
		}
		return found, nil
	case "env.delete", "yaml.set", "yaml.delete":
		return nil, fmt.Errorf("sdb profile %s: the driver %s cannot %s a value", r.name, r.driver, verb)
	}
	return nil, fmt.Errorf("sdb profile %s: the driver %s is not available; there are env and yaml", r.name, r.driver)
}

func setVariable(name string, setting any) (any, error) {
	if present, ok := os.LookupEnv(name); ok {
		return present, nil
	}
	text, ok := setting.(string)
	if !ok {
		return nil, fmt.Errorf("an environment variable holds text, not %s", pyval.TypeName(setting))
	}
	return text, os.Setenv(name, text)
}

type yamlProfile struct {
	Files []string `salt:"files"`
	Merge struct {
		Strategy string `salt:"strategy"`
		Lists    bool   `salt:"merge_lists"`
		// List is how Salt's documentation spells it.
		List bool `salt:"merge_list"`
	} `salt:"merge"`
	GPG bool `salt:"gpg"`
}

func (p Profiles) readFiles(ctx context.Context, r reference) (any, error) {
	var profile yamlProfile
	if err := value.Decode(r.profile, &profile); err != nil {
		return nil, err
	}
	merged := value.NewMap()
	for _, path := range profile.Files {
		content, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			slog.Error("An sdb file is missing", "profile", r.name, "file", path)
			continue
		} else if err != nil {
			return nil, err
		}
		document, err := yamldoc.Load(content, path)
		if err != nil {
			return nil, err
		}
		if data, ok := document.(*value.Map); ok {
			merged = pyval.MergeInto(merged, data, cmp.Or(profile.Merge.Strategy, "smart"), profile.Merge.Lists || profile.Merge.List)
		} else if document != nil {
			return nil, fmt.Errorf("%s must hold a mapping", path)
		}
	}
	found, ok := pyval.Traverse(merged, r.key, ":")
	if !ok {
		return nil, nil
	} else if profile.GPG {
		return p.Keyring.Decrypt(ctx, found)
	}
	return found, nil
}
